# Each file has the import path, package and names that it has upstream.
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(TRANSFORM schemas REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM schemas REPLACE "\\.proto$" ".pb.h" OUTPUT_VARIABLE headers)
add_custom_command(OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc --experimental_allow_proto3_optional
          --cpp_out ${CMAKE_CURRENT_BINARY_DIR} ${schemas}
  DEPENDS ${schemas}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Compiling the .proto files")
add_custom_target(tenvert_proto_headers DEPENDS ${headers})

add_library(tenvert_proto STATIC ${sources})
add_dependencies(tenvert_proto tenvert_proto_headers)
target_include_directories(tenvert_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tenvert_proto PUBLIC protobuf::libprotobuf)
target_precompile_headers(tenvert_proto PRIVATE
  <google/protobuf/generated_message_reflection.h> <google/protobuf/map_field_inl.h>
  <google/protobuf/message.h> <google/protobuf/wire_format.h>)

# The files are small, so they share units. Each has two tables under the same static names.
set_target_properties(tenvert_proto PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10 UNITY_BUILD_UNIQUE_ID TENVERT_FILE
  UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#define TENVERT_PASTE(a, b) a##b
#define TENVERT_JOIN(a, b) TENVERT_PASTE(a, b)
#define schemas TENVERT_JOIN(schemas_, TENVERT_FILE)
#define file_default_instances TENVERT_JOIN(instances_, TENVERT_FILE)]])
