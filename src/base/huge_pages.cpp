// Asks for huge pages for every large allocation, libprotobuf's too. Faulting in small pages takes
// longer than parsing the numbers that fill them.

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#if defined(MADV_HUGEPAGE) && !defined(TENVERT_SANITIZED)

void* operator new(size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  void* memory = nullptr;
  if (size < 2 * kHugePage) {
    memory = std::malloc(size == 0 ? 1 : size);
  } else if (::posix_memalign(&memory, kHugePage, size) == 0) {
    ::madvise(memory, size, MADV_HUGEPAGE);
  }
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

#endif
