// Prints the nanoseconds for each element, on 1,000 of them, of each way to call a function.
#include <stdio.h>

#include "any_f.h"
#include "f.h"
#include "timer.h"

enum { N = 1000, WAYS = 5 };
static _Alignas(64) T x[N], y[N];

typedef void Loop(int, const T *, T *);
Loop scalar_loop, gcc_loop, clang_loop;

static void run(int way) {
    Loop *const loops[] = {scalar_loop, gcc_loop, clang_loop};
    if (way < 2) (way ? any_f_array : f_array)(N, x, y);
    else loops[way - 2](N, x, y);
}

int main(void) {
    double best[WAYS];
    for (int i = 0; i < N; i++) x[i] = 0.01 + (i * 389 % N) * 8.0 / N;
    race(run, WAYS, best);
    printf("%.3f | %.3f | %.2f", best[0] / N, best[1] / N, best[2] / N);
    for (int way = 3; way < WAYS; way++) printf(" | %.3f (%.2f×)", best[way] / N, best[way] / best[0]);
    printf(" |\n");
}
