// Calls each vector variant of one class, and exits with 0 if every lane has the bits of `NAME`.
// It needs no C library. `calls.h` has a CHECK for each variant.
#include "kernels.h"

static const double VALUES[] = {0.5,  -1.25, 3,    1e-3, 7.5,  -0.0,     100,  1e30,    2.0, 0.3, -88,
                                1e-40, 0.99, -3e9, 1.75, 1e-310, 1.0 / 0.0, 12.0, 0.0 / 0.0, 5e5, 0.7, -2, 41};
enum { COUNT = sizeof VALUES / sizeof *VALUES };

#define ARGUMENTS_1(a) a(0)
#define ARGUMENTS_2(a) a(0), a(1)
#define ARGUMENTS_8(a) a(0), a(1), a(2), a(3), a(4), a(5), a(6), a(7)
#define WHOLE(argument) x[argument]
#define LANE(argument) x[argument][lane]

// The first rounds have only ordinary values, which take no cold code.
#define CHECK(NAME, T, ARITY, LANES, VARIANT)                                                     \
    place++;                                                                                      \
    for (int round = 0; round < 200; round++) {                                                   \
        T __attribute__((vector_size(LANES * sizeof(T)))) x[ARITY], y;                            \
        for (int at = 0; at < ARITY * LANES; at++) {                                              \
            int pick = round * 7 + at * (round % 5 + 1);                                          \
            x[at / LANES][at % LANES] = round < 100 ? 0.0137 * pick + 0.01 : VALUES[pick % COUNT]; \
        }                                                                                         \
        y = VARIANT(ARGUMENTS_##ARITY(WHOLE));                                                    \
        for (int lane = 0; lane < LANES; lane++) {                                                \
            T given = y[lane], right = NAME(ARGUMENTS_##ARITY(LANE));                             \
            int is_same = given == right && !__builtin_signbit(given) == !__builtin_signbit(right); \
            if (!is_same && (given == given || right == right)) return place % 255 + 1;               \
        }                                                                                         \
    }

__attribute__((noinline)) static int first_wrong(void) {
    int place = -1;
#include "calls.h"
    return 0;
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer)) void _start(void) {
    __asm__ volatile("syscall" : : "a"(60), "D"(first_wrong()));
}
#else
void _start(void) {
    int status = first_wrong();
    __asm__ volatile("mov w0, %w0; mov x8, #93; svc #0" : : "r"(status) : "x0", "x8");
}
#endif
