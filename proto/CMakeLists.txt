file(GLOB schemas CONFIGURE_DEPENDS *.proto)
set(generated_folder ${CMAKE_CURRENT_BINARY_DIR})
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  list(APPEND generated ${generated_folder}/${name}.pb.cc ${generated_folder}/${name}.pb.h)
endforeach()

add_custom_command(OUTPUT ${generated}
  COMMAND protobuf::protoc --experimental_allow_proto3_optional
          -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated_folder} ${schemas}
  DEPENDS ${schemas}
  COMMENT "Compiling the schemas")
add_custom_target(tenvert_proto_headers DEPENDS ${generated})

add_library(tenvert_proto STATIC ${generated})
add_dependencies(tenvert_proto tenvert_proto_headers)
target_include_directories(tenvert_proto SYSTEM PUBLIC ${generated_folder})
target_link_libraries(tenvert_proto PUBLIC protobuf::libprotobuf)
set_target_properties(tenvert_proto PROPERTIES UNITY_BUILD OFF)
