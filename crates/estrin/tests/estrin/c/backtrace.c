// Faults inside a shared library's kernel, and prints the frames that an unwinder finds from there.
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

#include "kernels.h"

static void report(int number) {
    void *frames[16];
    backtrace_symbols_fd(frames, backtrace(frames, 16), 1);
    _exit(number != SIGSEGV);
}

int main(void) {
    signal(SIGSEGV, report);
    twice_array(100, NULL, NULL);
    return 1;
}
