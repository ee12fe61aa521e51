# Real MinIO and Azurite.
add_library(holdfast_object_servers STATIC object_servers.cpp)
target_link_libraries(holdfast_object_servers PUBLIC holdfast_test_support holdfast::objects)
