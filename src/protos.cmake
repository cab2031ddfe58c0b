# A family's .proto files lie in its folder, and import only each other.
file(GLOB schemas CONFIGURE_DEPENDS formats/*/*.proto)
set(generated_folder ${CMAKE_CURRENT_BINARY_DIR}/proto)
file(MAKE_DIRECTORY ${generated_folder})
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  cmake_path(GET schema PARENT_PATH family)
  file(GLOB siblings ${family}/*.proto)
  set(outputs ${generated_folder}/${name}.pb.cc ${generated_folder}/${name}.pb.h)
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc --experimental_allow_proto3_optional
            -I ${family} --cpp_out ${generated_folder} ${schema}
    DEPENDS ${siblings}
    COMMENT "Compiling ${name}.proto")
  list(APPEND generated ${outputs})
endforeach()
add_custom_target(tenvert_proto_headers DEPENDS ${generated})

add_library(tenvert_proto STATIC ${generated})
add_dependencies(tenvert_proto tenvert_proto_headers)
target_include_directories(tenvert_proto SYSTEM PUBLIC ${generated_folder})
target_link_libraries(tenvert_proto PUBLIC protobuf::libprotobuf)
set_target_properties(tenvert_proto PROPERTIES UNITY_BUILD OFF)
target_precompile_headers(tenvert_proto PRIVATE
  <google/protobuf/generated_message_reflection.h> <google/protobuf/map_field_inl.h>
  <google/protobuf/message.h> <google/protobuf/wire_format.h>)
