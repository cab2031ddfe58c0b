find_package(simdjson REQUIRED)
add_executable(simdjson_peer simdjson_peer.cpp)
target_link_libraries(simdjson_peer PRIVATE simdjson::simdjson tenvert_warnings)
# On-Demand picks its instructions when compiled.
target_compile_options(simdjson_peer PRIVATE -march=native)

add_executable(every_float every_float.cpp)
target_link_libraries(every_float PRIVATE tenvert_core)
