/* Calls a wasm kernel through its header, with every kind of argument and result. */
#include "f.h"

double total(void) {
    int8_t low;
    double z[2];
    f(true, -3, 1.5f, 5000000000, 0x3C00, 0.25, -8, &low, z);
    return low * 1000 + z[0] + z[1];
}
