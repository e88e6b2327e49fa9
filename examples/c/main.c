#include <stdio.h>

#include "kernels.h"

int main(void) {
    float x[] = {-2, -1, 0, 1, 2}, w[5];
    printf("density(0, 1) = %.4f\n", density(0, 1));
    weights_array(5, x, 1, w);
    printf("weights: %.3f %.3f %.3f %.3f %.3f\n", w[0], w[1], w[2], w[3], w[4]);
}
