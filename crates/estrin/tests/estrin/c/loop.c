// A plain loop, which the compiler is to vectorize. It is C and C++.
#include <stdio.h>
#include <string.h>

#include "mish.h"

enum { N = 1003 };
float x[N], y[N], mapped[N];

int main(void) {
    for (int i = 0; i < N; i++) x[i] = (i - 500) / 25.0f;
    for (int i = 0; i < N; i++) y[i] = mish(x[i]);
    mish_array(N, x, mapped);
    printf("%.4f %s\n", y[525], memcmp(y, mapped, sizeof y) ? "differs" : "same");
}
