// Prints the levels whose bits the dispatching functions have. Each level has recipes of its own.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "all.h"

enum { N = 4000 };
static float x[N], chosen[N], named[N];

int main(int, char **arguments) {
    // The first call asks the processor, and must keep all the arguments while it does.
    printf("%g", many(1, 2, 3, 4, 5, 6, 7, 8));
    for (int i = 0; i < N; i++) x[i] = 0.37f + i / 64.0f;
    f_array(N, x, chosen);
    for (int i = 0; i < N; i++)
        if (f(x[i]) != chosen[i]) return 1;
    void (*const levels[])(size_t, const float *, float *) = {v2_f_array, v3_f_array, v4_f_array};
    for (int level = 2; level <= atoi(arguments[1]); level++) {
        levels[level - 2](N, x, named);
        if (!memcmp(chosen, named, sizeof named)) printf(" v%d", level);
    }
    float total;
    total_array(N, x, &total);
    printf(" %.0f\n", total);
}
