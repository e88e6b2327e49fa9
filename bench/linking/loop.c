// A plain loop over `f`. It is compiled once for each compiler, under the name LOOP.
#include HEADER

void LOOP(int n, const T *restrict x, T *restrict y) {
    for (int i = 0; i < n; i++) y[i] = f(x[i]);
}
