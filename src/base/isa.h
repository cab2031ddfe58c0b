#pragma once

namespace tenvert {

#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(TENVERT_BASELINE_ISA)

template <class Kernel>
__attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"), flatten)) auto run_with_avx2(Kernel& kernel) {
  return kernel();
}

// Compiles `kernel` twice and runs the copy that suits this processor. FMA stays off, so both
// copies round alike.
template <class Kernel>
auto with_best_isa(Kernel kernel) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    return run_with_avx2(kernel);
  }
  return kernel();
}

#else

template <class Kernel>
auto with_best_isa(Kernel kernel) {
  return kernel();
}

#endif

}  // namespace tenvert
