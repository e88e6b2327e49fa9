// Calls the functions of abi.rs, with values on both sides of each type's top bit.
#include "all.h"

#define CHECK(condition, name) if (!(condition)) return name;

#ifdef NO_POINTERS
#define CHECK_POINTERS(type, T, x, result)
#else
// The neighbours show a store that is too wide.
#define CHECK_POINTERS(type, T, x, result) \
  T out[5] = {1, 0, 1, 0, 1};              \
  both_##type(x, out + 1, out + 3);        \
  CHECK(out[0] == 1 && out[1] == result && out[2] == 1 && out[3] == x && out[4] == 1, "both_" #type)
#endif

// amd64 and arm64 leave the bits above a narrow argument undefined.
#if defined __x86_64__ || defined __aarch64__
#define CHECK_GARBAGE(type, T, x, positive)                                           \
  bool (*volatile wide)(uint64_t) = (bool (*)(uint64_t))(void *)positive_##type;      \
  uint64_t garbage = UINT64_MAX << 4 * sizeof(T) << 4 * sizeof(T);                    \
  CHECK(wide((uint64_t)x ^ garbage) == positive, "garbage in " #type)
#else
#define CHECK_GARBAGE(type, T, x, positive)
#endif

#define CALLS(type, T, argument, expected, positive)                                  \
  {                                                                                   \
    volatile T x = argument, result = expected;                                       \
    CHECK((int64_t)first_##type(x) == (int64_t)result, "first_" #type)                \
    CHECK((int64_t)tenth_##type(1, 1, 1, 1, 1, 1, 1, 1, 1, x) == (int64_t)result, "tenth_" #type) \
    CHECK((int64_t)positive_##type(x) == positive, "positive_" #type)                 \
    CHECK_POINTERS(type, T, x, result)                                                \
    CHECK_GARBAGE(type, T, x, positive)                                               \
  }

#define INTEGERS(bits)                                                                \
  CALLS(i##bits, int##bits##_t, INT##bits##_MAX, INT##bits##_MIN, 1)                  \
  CALLS(i##bits, int##bits##_t, -1, 0, 0)                                             \
  CALLS(u##bits, uint##bits##_t, INT##bits##_MAX, (uint##bits##_t)INT##bits##_MIN, 1) \
  CALLS(u##bits, uint##bits##_t, UINT##bits##_MAX - 1, UINT##bits##_MAX, 1)           \
  CALLS(u##bits, uint##bits##_t, UINT##bits##_MAX, 0, 1)

const char *first_wrong(void) {
  CALLS(bit, bool, false, true, 0)
  CALLS(bit, bool, true, false, 1)
  INTEGERS(8) INTEGERS(16) INTEGERS(32) INTEGERS(64)
  CALLS(f16, uint16_t, 0x3C01, 0xBC01, 1)
  CALLS(f16, uint16_t, 0xBC01, 0x3C01, 0)
  CALLS(bf16, uint16_t, 0x3F81, 0xBF81, 1)
  CALLS(bf16, uint16_t, 0xBF81, 0x3F81, 0)
  return "ok";
}

void run_all(char *arena) {
  for (const volatile char *name = first_wrong(); *name;) *arena++ = *name++;
}
