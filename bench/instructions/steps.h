/* The steps of recipes that C has no word for, or would call a library for. */
#include <stddef.h>
#include <stdint.h>

#define SIGNED(x) _Generic(x, uint32_t: (int32_t)(x), default: (int64_t)(x))

#ifdef __riscv
#define ROUND_EVEN(f, x, one) __builtin_roundeven##f(x)
#else
#define ROUND_EVEN(f, x, one) \
  (__builtin_fabs##f(x) < one ? __builtin_copysign##f(__builtin_fabs##f(x) + one - one, x) : x)
#endif

#define STEPS(f, Float, Bits, digits, bias)                                                \
  static inline Float round_even##f(Float x) { return ROUND_EVEN(f, x, (Float)(1ull << digits)); } \
  static inline Float scale##f(Float x, Float n) {                                         \
    Bits fields = __builtin_bit_cast(Bits, n + (Float)(1.5 * (1ull << digits) + 2 * bias)); \
    Bits first = fields >> 1 << digits, second = (fields << digits) - first;               \
    return x * __builtin_bit_cast(Float, first) * __builtin_bit_cast(Float, second);       \
  }

STEPS(f, float, uint32_t, 23, 127)
STEPS(, double, uint64_t, 52, 1023)
