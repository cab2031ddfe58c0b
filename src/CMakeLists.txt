file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(program_sources ${sources})
list(FILTER program_sources INCLUDE REGEX "/src/cli/(main|huge_pages)\\.cpp$")
list(REMOVE_ITEM sources ${program_sources} "")

add_library(tenvert_core STATIC ${sources})
target_include_directories(tenvert_core PUBLIC .)
target_include_directories(tenvert_core SYSTEM PRIVATE ${UTF8CPP_INCLUDE_DIR} ${MINIZIP_INCLUDE_DIR})
target_compile_definitions(tenvert_core PRIVATE TENVERT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenvert_core
  PUBLIC tenvert_proto tenvert_warnings fmt::fmt-header-only Threads::Threads
  PRIVATE ${abseil} CLI11::CLI11 dragonbox::dragonbox FastFloat::fast_float
          nlohmann_json::nlohmann_json ${MINIZIP_LIBRARY} PNG::PNG ZLIB::ZLIB)
