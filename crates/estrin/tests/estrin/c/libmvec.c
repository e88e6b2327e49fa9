// Compares each function of a library that has libmvec's names with the C library's, one precision up.
// It does so again with subnormals flushed, as they are in a program that is linked with -ffast-math.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

static const char *const NAMES[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp10",
    "exp2", "expm1", "log", "log10", "log1p", "log2", "sin", "sinh", "tan", "tanh", "atan2", "hypot", "pow"};
enum { UNARY = 23, COUNT = 26, SAMPLES = 20000, FLUSH = 0x8040 };

// Half are near 1, and the others have any exponent up to `range`.
static double sample(int range) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    int span = state >> 63 ? 6 : range;
    double x = ldexp(1 + (state >> 8 & 0xFFFFFFFFFF) * 0x1p-40, (int)(state >> 48 & 0x1FFF) % (2 * span) - span);
    return state >> 62 & 1 ? -x : x;
}

// With subnormals flushed, the steps of a function lose bits where its result is near them.
#define CHECK(T, LANES, SUFFIX, LIMIT)                                                                  \
    static int check_##T(void *library, int index, int flush) {                                         \
        typedef T Vector __attribute__((vector_size(16)));                                              \
        char name[64], wide[64];                                                                        \
        sprintf(name, "_ZGVbN%d%s_%s" SUFFIX, LANES, index < UNARY ? "v" : "vv", NAMES[index]);         \
        sprintf(wide, "%sl", NAMES[index]);                                                             \
        Vector (*ours)(Vector, Vector) = dlsym(library, name);                                          \
        void *exact = dlsym(RTLD_DEFAULT, wide);                                                        \
        for (int round = 0; round < SAMPLES; round++) {                                                 \
            Vector x, y;                                                                                \
            for (int i = 0; i < LANES; i++) x[i] = sample(LIMIT##_MAX_EXP - 2), y[i] = sample(LIMIT##_MAX_EXP - 2); \
            unsigned mode = _mm_getcsr();                                                               \
            _mm_setcsr(mode | flush);                                                                   \
            Vector z = ours(x, y);                                                                      \
            _mm_setcsr(mode);                                                                           \
            for (int i = 0; i < LANES; i++) {                                                           \
                long double right = index < UNARY ? ((long double (*)(long double))exact)(x[i])         \
                                  : ((long double (*)(long double, long double))exact)(x[i], y[i]);     \
                long double ulp = ldexpl(LIMIT##_EPSILON, ilogbl(fmaxl(fabsl(right), LIMIT##_MIN)));    \
                long double bound = 1.01L * ulp + (flush ? 4 * LIMIT##_MIN : 0);                        \
                if (isnan(right) ? isnan(z[i]) : (T)right == z[i] || (isfinite((T)right) && fabsl(z[i] - right) <= bound)) continue; \
                printf("%s(%a, %a) is %a, not %La; flush %d\n", name, x[i], y[i], z[i], right, !!flush); \
                return 0;                                                                               \
            }                                                                                           \
        }                                                                                               \
        return 1;                                                                                       \
    }
CHECK(float, 4, "f", FLT)
CHECK(double, 2, "", DBL)

int main(int, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_NOW);
    int right = 0;
    for (int index = 0; index < COUNT; index++) {
        right += check_float(library, index, 0) && check_float(library, index, FLUSH);
        right += check_double(library, index, 0) && check_double(library, index, FLUSH);
    }
    printf("%d functions are right\n", right);
}
