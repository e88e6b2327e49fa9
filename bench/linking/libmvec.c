// Times the variants of CLASS in glibc's libmvec, and in each library that is named, in one loop.
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

#include "timer.h"

static const struct { const char *name; int arguments; double low, high; } FUNCTIONS[] = {
    {"acos", 1, -1, 1},   {"acosh", 1, 1, 100},  {"asin", 1, -1, 1},    {"asinh", 1, -100, 100}, {"atan", 1, -10, 10},
    {"atan2", 2, -10, 10}, {"atanh", 1, -1, 1},  {"cbrt", 1, -100, 100}, {"cos", 1, -10, 10},    {"cosh", 1, -10, 10},
    {"erf", 1, -4, 4},    {"erfc", 1, -4, 8},    {"exp", 1, -10, 10},   {"exp10", 1, -10, 10},   {"exp2", 1, -10, 10},
    {"expm1", 1, -10, 10}, {"hypot", 2, -10, 10}, {"log", 1, 0, 100},   {"log10", 1, 0, 100},    {"log1p", 1, 0, 100},
    {"log2", 1, 0, 100},  {"pow", 2, 0, 10},     {"sin", 1, -10, 10},   {"sinh", 1, -10, 10},    {"tan", 1, -10, 10},
    {"tanh", 1, -5, 5}};
enum { COUNT = sizeof FUNCTIONS / sizeof *FUNCTIONS, N = 1024, MOST = 4, LANES = BYTES / sizeof(T) };

typedef T Vector __attribute__((vector_size(BYTES)));
static Vector x[N / LANES], y[N / LANES], z[N / LANES];
static Vector (*variants[MOST])(Vector, Vector);

static void run(int which) {
    for (int i = 0; i < N / LANES; i++) z[i] = variants[which](x[i], y[i]);
    __asm__ volatile("" : : "r"(z) : "memory");
}

int main(int count, char **paths) {
    paths[0] = "libmvec.so.1";
    double logs[MOST] = {0}, best[MOST];
    int wins[MOST] = {0};
    for (int row = 0; row < COUNT; row++) {
        char symbol[64];
        sprintf(symbol, "_ZGV" CLASS "N%d%.*s_%s%s", LANES, FUNCTIONS[row].arguments, "vv", FUNCTIONS[row].name,
                sizeof(T) == 4 ? "f" : "");
        for (int which = 0; which < count; which++) variants[which] = dlsym(dlopen(paths[which], RTLD_NOW), symbol);
        double low = FUNCTIONS[row].low, width = FUNCTIONS[row].high - low;
        for (int i = 0; i < N; i++) {
            x[i / LANES][i % LANES] = low + width * (i * 389 % N + 0.5) / N;
            y[i / LANES][i % LANES] = low + width * (i * 613 % N + 0.5) / N;
        }
        race(run, count, best);
        printf("%-20s %.3f ns", symbol, best[0] / N);
        for (int which = 1; which < count; which++) {
            printf("  %.2f×", best[0] / best[which]);
            logs[which] += log(best[0] / best[which]);
            wins[which] += best[which] < best[0];
        }
        printf("\n");
    }
    for (int which = 1; which < count; which++)
        printf("%s, class " CLASS ", f%d: %.2f× as fast, and faster on %d of %d\n", paths[which], 8 * (int)sizeof(T),
               exp(logs[which] / COUNT), wins[which], COUNT);
}
