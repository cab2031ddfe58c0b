// Generated protobuf code registers every schema before main, which is most of the work of
// converting a small file. It would also do so on a schema's first use, but that is not safe among
// threads. So the static link sends the early calls here, and they wait for the first thread.

#include <array>
#include <cstddef>

#include "base/parallel.h"

#ifdef TENVERT_REGISTRATION

// The linker gives these two names to libprotobuf's function and to the calls of it.
extern "C" void tenvert_register_schema(void* runner,
                                        const void* schema) asm("__real_" TENVERT_REGISTRATION);
extern "C" void tenvert_defer_schema(void* runner,
                                     const void* schema) asm("__wrap_" TENVERT_REGISTRATION);

namespace {

std::array<const void*, 64> waiting_schemas;
size_t waiting_count = 0;

void register_waiting() {
  char runner = 0;  // it has no members
  while (waiting_count > 0) tenvert_register_schema(&runner, waiting_schemas.at(--waiting_count));
}

}  // namespace

extern "C" void tenvert_defer_schema(void* /*runner*/, const void* schema) {
  waiting_schemas.at(waiting_count++) = schema;
  tenvert::run_before_threads(register_waiting);
}

#endif
