holdfast_test(kafka
  SOURCES consumer_test.cpp faults.cpp logic_test.cpp producer_test.cpp settings_test.cpp
  LINK holdfast_kafka_support holdfast_engine_support)

add_executable(kafka-member member.cpp)
target_link_libraries(kafka-member PRIVATE holdfast::kafka holdfast::jobs)
add_dependencies(test-kafka holdfast_program kafka-member)
