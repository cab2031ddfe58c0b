file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
set(program_sources ${sources})
list(FILTER program_sources INCLUDE REGEX "^(cli/main|cli/lazy_descriptors|cli/unwind_table|base/huge_pages)\\.cpp$")
list(REMOVE_ITEM sources ${program_sources})

add_library(tenvert_core STATIC ${sources})
target_include_directories(tenvert_core PUBLIC .)
target_include_directories(tenvert_core SYSTEM PRIVATE ${UTF8CPP_INCLUDE_DIR}
  ${FLATBUFFERS_INCLUDE_DIR} ${MSGPACK_INCLUDE_DIR})
target_compile_definitions(tenvert_core PRIVATE MSGPACK_NO_BOOST)
target_compile_definitions(tenvert_core PRIVATE TENVERT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenvert_core
  PUBLIC tenvert_proto tenvert_warnings tenvert_fmt Threads::Threads
  PRIVATE ${abseil} CLI11::CLI11 dragonbox::dragonbox FastFloat::fast_float
          nlohmann_json::nlohmann_json tenvert_plain_libraries JPEG::JPEG PNG::PNG ZLIB::ZLIB)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  # The loops over elements, which the compiler should vectorize.
  set_source_files_properties(ops/edit/arithmetic.cpp ops/stats/statistics.cpp ops/stats/distribution.cpp tensor/cast_kernels.cpp
    encoding/json/float_digits.cpp ops/stats/value_counts.cpp ops/stats/per_index.cpp formats/gguf/blocks.cpp
    ops/edit/channels.cpp ops/edit/resample.cpp ops/quantized/scaled.cpp
    PROPERTIES COMPILE_OPTIONS -O3)
endif()

# With CMAKE_UNITY_BUILD, each group is one unit of some 5,000 lines, from the sources that no
# earlier one has. Smaller units would spend their time on the same headers and templates.
set_target_properties(tenvert_core PROPERTIES UNITY_BUILD_MODE GROUP)
set(ungrouped ${sources})
function(add_unit name folders)
  set(members ${ungrouped})
  list(FILTER members INCLUDE REGEX "^(${folders})/")
  list(REMOVE_ITEM ungrouped ${members})
  set(ungrouped ${ungrouped} PARENT_SCOPE)
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${name})
endfunction()
add_unit(foundations "base|findings|tensor|document|containers")
add_unit(json encoding/json)
add_unit(encodings encoding)
add_unit(tensorflow_and_vertex "formats/(tensorflow|vertex)")
add_unit(requests "formats/(message|oip|triton|signature|mlflow|perf|plain)")
add_unit(saved_tensors "formats/(numpy|torch|safetensors|gguf|hdf5|flax|tflite|onnx)")
add_unit(tables_pictures_and_common formats)
add_unit(ops ops)
add_unit(checks "models|servers")
add_unit(pipeline pipeline)
add_unit(report report)
add_unit(cli cli)

# What most units include. It would take each of them three seconds.
target_precompile_headers(tenvert_core PRIVATE
  <algorithm> <array> <atomic> <bit> <charconv> <cmath> <complex> <deque> <filesystem>
  <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <string> <unordered_map>
  <unordered_set> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <google/protobuf/message.h>
  base/usage_error.h base/spool.h base/text.h formats/schema.h tensor/views.h)

add_executable(tenvert ${program_sources})
target_link_libraries(tenvert PRIVATE tenvert_core)
if(TENVERT_STATIC)
  target_link_options(tenvert PRIVATE -static LINKER:--gc-sections)
  # See cli/unwind_table.cpp and cli/lazy_descriptors.cpp.
  target_link_options(tenvert PRIVATE LINKER:--eh-frame-hdr
    LINKER:--wrap=__register_frame_info LINKER:--wrap=__deregister_frame_info)
  set(registration _ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_15DescriptorTableE)
  target_link_options(tenvert PRIVATE LINKER:--wrap=${registration})
  target_compile_definitions(tenvert PRIVATE TENVERT_REGISTRATION="${registration}")
endif()
