find_package(doctest REQUIRED)

file(GLOB_RECURSE native_sources CONFIGURE_DEPENDS unit/*.cpp contract/*.cpp support/*.cpp)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
list(FILTER fuzz_sources EXCLUDE REGEX "/entry\\.cpp$")
add_library(fuzz_targets STATIC ${fuzz_sources})
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC tenvert_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(fuzz_targets PUBLIC TESTDATA="${PROJECT_SOURCE_DIR}/testdata")

add_executable(native_tests ${native_sources})
target_link_libraries(native_tests PRIVATE fuzz_targets doctest::doctest)
# Optimizing the tests would take longer than running them.
target_compile_options(native_tests PRIVATE -O0)
set_target_properties(native_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(folder unit contract)
  add_test(NAME ${folder} COMMAND native_tests --source-file=*/tests/${folder}/*)
  # No input here is large, so an allocation of a gigabyte has trusted a count in a file.
  set_tests_properties(${folder} PROPERTIES LABELS sanitize FAIL_REGULAR_EXPRESSION "test cases: +0 "
    ENVIRONMENT ASAN_OPTIONS=max_allocation_size_mb=1024)
endforeach()

add_library(fuzzer_entry OBJECT fuzz/entry.cpp)
target_link_libraries(fuzzer_entry PUBLIC fuzz_targets)
add_executable(fuzzer EXCLUDE_FROM_ALL)
target_link_libraries(fuzzer PRIVATE fuzzer_entry)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
foreach(target fuzz_targets fuzzer_entry)
  # Only the product's edges should guide the fuzzer.
  target_compile_options(${target} PRIVATE
    "$<IF:$<BOOL:${TENVERT_FUZZ}>,-fno-sanitize=fuzzer-no-link;-Qunused-arguments,-O0>")
endforeach()

set(python_folders cli commands formats system)
if(TENVERT_STATIC)
  list(APPEND python_folders package)
endif()
if(CMAKE_CROSSCOMPILING)
  set(python_folders "")
  # The native tenvert must be on the PATH.
  add_test(NAME arm
    COMMAND ${TENVERT_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/arm)
  set_tests_properties(arm PROPERTIES COST 1 ENVIRONMENT
    "TENVERT_ARM=$<TARGET_FILE:tenvert>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
endif()
function(add_pytest name) # PYTEST ARGUMENT...
  add_test(NAME ${name} COMMAND ${TENVERT_PYTHON} -B -m pytest -q -p no:cacheprovider ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "PATH=${PROJECT_BINARY_DIR}:$ENV{PATH};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
endfunction()
foreach(folder ${python_folders})
  add_pytest(${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
endforeach()

if(TENVERT_SANITIZE MATCHES address)
  # Seeded tests that mix formats, edits and checks. A sanitized program is slow to start, so these
  # are a sample of some 300 runs.
  set(mixed
    test_edits_in_order.py::test_any_order_with_repeats_and_limits[0]
    test_convert_properties.py::test_edits_give_what_numpy_gives[vertex:pb]
    test_convert_properties.py::test_edits_give_what_numpy_gives[instances:jsonl]
    test_verdicts.py::test_no_value_escapes_diff_or_finite[graph.onnx]
    test_verdicts.py::test_what_is_read_depends_on_no_target_and_no_idle_edit[siblings.json]
    test_verdicts.py::test_what_is_read_depends_on_no_target_and_no_idle_edit[rows.tfrecord])
  list(TRANSFORM mixed PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/commands/)
  add_pytest(mixed ${mixed})
  set_tests_properties(mixed PROPERTIES LABELS sanitize)
  # A sanitizer's usual status is 1, which a test would take for a refusal. The native tests look
  # for leaks.
  set_property(TEST mixed APPEND PROPERTY ENVIRONMENT
    ASAN_OPTIONS=exitcode=99:detect_leaks=0 UBSAN_OPTIONS=exitcode=99)
endif()
