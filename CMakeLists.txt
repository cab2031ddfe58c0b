cmake_minimum_required(VERSION 3.20)
project(tenvert VERSION 0.3.0 LANGUAGES CXX
  DESCRIPTION "Convert, inspect and validate tensors")

option(TENVERT_TESTS "Build the tests and the fuzz targets" OFF)
option(TENVERT_BENCH "Build the benchmark's simdjson peer" OFF)
option(TENVERT_STATIC "Link statically, which starts three times as fast" OFF)
option(TENVERT_FUZZ "Link the fuzz targets with libFuzzer (clang)" OFF)
option(TENVERT_WERROR "Treat compiler warnings as errors" OFF)
set(TENVERT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

if(TENVERT_SANITIZE)
  add_compile_options(-fsanitize=${TENVERT_SANITIZE} -fno-sanitize-recover=all
    $<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/unsanitized.txt>)
  add_link_options(-fsanitize=${TENVERT_SANITIZE})
  add_compile_definitions(TENVERT_SANITIZED)
endif()
if(TENVERT_FUZZ)
  # Tracing comparisons would take a quarter of the time, and the seeds have the magic numbers.
  add_compile_options(-fsanitize=fuzzer-no-link
    -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth
    -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/unguided.txt)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
endif()
# A fused multiply-add would make statistics differ between processors.
add_compile_options(-ffp-contract=off -ffunction-sections -fdata-sections)
# With the time in a precompiled header, ccache would never hit.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

if(TENVERT_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
find_package(Threads REQUIRED)
# Since version 22, only protobuf's own package file knows all that it links.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
# Of these two, only the headers are used.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
find_path(UTF8CPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED)
# These have no package file in Debian.
add_library(tenvert_plain_libraries INTERFACE)
foreach(library minizip:minizip/unzip.h deflate:libdeflate.h yaml:yaml.h re2:re2/re2.h cryptopp:cryptopp/crc.h
        archive:archive.h zstd:zstd.h lzma:lzma.h bz2:bzlib.h lz4:lz4.h
        leveldb:leveldb/table.h snappy:snappy.h)
  string(REPLACE ":" ";" library ${library})
  list(POP_FRONT library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_include_directories(tenvert_plain_libraries SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(tenvert_plain_libraries INTERFACE ${${name}_LIBRARY})
endforeach()
# Always the archive: the shared libhdf5 brings a plugin loader, libcurl and OpenSSL with it.
find_path(hdf5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(hdf5_LIBRARY NAMES libhdf5_serial.a libhdf5.a REQUIRED)
find_library(sz_LIBRARY sz REQUIRED)
find_library(aec_LIBRARY aec REQUIRED)
target_include_directories(tenvert_plain_libraries SYSTEM INTERFACE ${hdf5_INCLUDE_DIR})
target_link_libraries(tenvert_plain_libraries INTERFACE ${hdf5_LIBRARY} ${sz_LIBRARY} ${aec_LIBRARY})
if(TENVERT_STATIC)
  # Debian's package file for Abseil names only the shared libraries.
  foreach(part strings strings_internal int128 raw_logging_internal throw_delegate)
    find_library(ABSL_${part} absl_${part} REQUIRED)
    list(APPEND abseil ${ABSL_${part}})
  endforeach()
else()
  set(abseil absl::strings)
endif()
if(TENVERT_STATIC OR TENVERT_SANITIZE)
  add_library(tenvert_fmt STATIC cmake/fmt.cpp)
  target_include_directories(tenvert_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  add_library(tenvert_fmt ALIAS fmt::fmt)
endif()

# For the tests and the wheel: the system's own Python, since Debian's packages are installed there.
find_program(TENVERT_PYTHON python3 NO_SYSTEM_ENVIRONMENT_PATH)

add_library(tenvert_warnings INTERFACE)
target_compile_options(tenvert_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
  $<$<BOOL:${TENVERT_WERROR}>:-Werror>)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes a span into a JsonTree for one into the path that is passed beside it.
  target_compile_options(tenvert_warnings INTERFACE -Wno-dangling-reference)
endif()

add_subdirectory(proto)
add_subdirectory(src)
include(cmake/packaging.cmake)
if(TENVERT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TENVERT_BENCH)
  add_subdirectory(bench)
endif()
