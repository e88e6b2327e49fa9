// The functions that unwind.c and unwind_windows.c step through, and their arguments. table.h has a
// line F(NAME, SIZE) for each. A scalar form takes whatever its registers hold.
#include <stddef.h>

#define F(name, size) void name(void *const *, size_t);
#include "table.h"
#undef F

#define F(name, size) {#name, name, size},
static const struct function {
    const char *name;
    void (*code)(void *const *, size_t);
    size_t size;
} FUNCTIONS[] = {
#include "table.h"
    {0}};

enum { ARRAYS = 17, LENGTH = 37 };
static void *arrays[ARRAYS];

// One element is large enough to need a sine's cold code.
static void fill_arrays(void) {
    static double elements[ARRAYS][LENGTH];
    for (int array = 0; array < ARRAYS; array++) {
        arrays[array] = elements[array];
        for (int i = 0; i < LENGTH; i++) elements[array][i] = i == 3 ? 1e300 : i + array;
    }
}
