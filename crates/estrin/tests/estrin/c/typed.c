// Each kind of slot, through `NAME_array`. It is C and C++.
#include <stdio.h>

#include "kernels.h"
// Twice, which the guard allows.
#include "kernels.h"

int main(void) {
    const uint8_t bytes[] = {1, 200};
    const float x[] = {1, 5, 3};
    float turned[4], centred[3];
    int64_t place;
    turn_array(2, bytes, 0, -2, turned);
    centre_array(3, x, true, centred, &place);
    printf("%g %g %g %d %g\n", turned[1], turned[3], centred[0], (int)place, twice(4));
    return 0;
}
