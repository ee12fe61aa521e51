# Writes the files in web/ as web_files.cpp, which defines what web_files.hpp declares.

set(folder ${CMAKE_CURRENT_LIST_DIR}/web)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} web/*.html web/*.css web/*.mjs web/*.svg)
set(entries "")
foreach(name IN LISTS names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  file(READ ${folder}/${name} text)
  string(APPEND entries "WebFile{\"/${name}\", R\"web_file(${text})web_file\"},\n")
endforeach()

set(output ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
file(WRITE ${output}.new "// NOLINTBEGIN
#include <array>
#include \"dashboard/web_files.hpp\"
std::span<const holdfast::dashboard::WebFile> holdfast::dashboard::web_files() {
static constexpr std::array files{${entries}};
return files;
}
// NOLINTEND
")
file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
