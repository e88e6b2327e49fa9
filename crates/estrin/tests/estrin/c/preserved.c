/* Calls f and f_map with known values in the callee-saved registers, and prints what changed. */
#include <stdio.h>
#include <xmmintrin.h>

#include "f.h"

/* Calls function(args, n), and gives the bits in which any saved register came back changed. */
unsigned long call_watched(void *const *args, size_t n, void *function);
#define SAVED "rbx, rbp, r12, r13, r14, r15"
__asm__("call_watched:\n"
        ".irp r, " SAVED "\n push %\\r\n .endr\n push %rax\n"
        "mark = 0x5a5a0000\n"
        ".irp r, " SAVED "\n mark = mark + 1\n mov $mark, %\\r\n .endr\n"
        "call *%rdx\n xor %eax, %eax\n"
        "mark = 0x5a5a0000\n"
        ".irp r, " SAVED "\n mark = mark + 1\n xor $mark, %\\r\n or %\\r, %rax\n .endr\n"
        "pop %rcx\n .irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n ret\n");

enum { ARRAYS = 17, LENGTH = 77, STATUS_FLAGS = 0x3f };

int main(void) {
    static long arrays[ARRAYS][LENGTH];
    void *args[ARRAYS];
    for (int array = 0; array < ARRAYS; array++) {
        args[array] = arrays[array];
        for (int index = 0; index < LENGTH; index++) arrays[array][index] = index * index << array;
    }
    unsigned control = _mm_getcsr() & ~STATUS_FLAGS;
    printf("%lx ", call_watched(args, LENGTH, f_map));
    /* Any integers do as the arguments of f. */
    printf("%lx ", call_watched(args, LENGTH, f));
    printf("%x\n", control ^ (_mm_getcsr() & ~STATUS_FLAGS));
}
