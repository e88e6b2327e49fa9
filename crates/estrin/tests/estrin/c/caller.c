/* Calls both forms of three functions through their header. */
#include <stdio.h>

#include "scale.h"
#include "polar.h"
#include "is_odd.h"

int main(void) {
    float x[] = {1, 4, 9}, y[3];
    uint8_t n[] = {1, 2, 200};
    void *args[] = {x, n, y};
    my_scale_map(args, 3);
    printf("%g %g %g %g\n", my_scale(16, 255), y[0], y[1], y[2]);

    double size, conjugate[2];
    polar(3, 4, &size, conjugate);
    printf("%g %g %g %d %d\n", size, conjugate[0], conjugate[1], is_odd(-3), is_odd(4));
}
