#pragma once

namespace tenvert {

// Lets a test compare the portable code with the code for this processor.
enum class Isa { kBaseline, kAvx2, kBest };
inline Isa allowed_isa = Isa::kBest;

#if defined(__x86_64__)

inline bool may_use_avx2() {
  return allowed_isa != Isa::kBaseline && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("bmi2");
}

// True from Ice Lake and Zen 4 on, which run AVX-512 at their full clock rate.
inline bool may_use_avx512() {
  return allowed_isa == Isa::kBest && __builtin_cpu_supports("avx512vbmi2") &&
         __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vpopcntdq");
}

#endif

#if defined(__x86_64__) && defined(__OPTIMIZE__)

template <class Kernel>
__attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"), flatten)) auto run_with_avx2(Kernel& kernel) {
  return kernel();
}

// Compiles `kernel` twice and runs the copy that suits this processor. FMA stays off, so both
// copies round alike.
template <class Kernel>
auto with_best_isa(Kernel kernel) {
  return may_use_avx2() ? run_with_avx2(kernel) : kernel();
}

#else

// Every Arm processor of 64 bits has NEON, so there the one copy is vector code.
template <class Kernel>
auto with_best_isa(Kernel kernel) {
  return kernel();
}

#endif

}  // namespace tenvert
