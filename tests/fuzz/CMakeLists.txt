# Only the preset "fuzz" builds it; lint reads it in any.
add_executable(fuzz EXCLUDE_FROM_ALL main.cpp files.cpp network.cpp stored.cpp words.cpp)
target_link_libraries(fuzz PRIVATE
  holdfast::dashboard holdfast::holdfast holdfast::kafka holdfast::ops holdfast::transfer holdfast_command
  Boost::json PkgConfig::hiredis cctz::cctz fmt::fmt pugixml::pugixml)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
