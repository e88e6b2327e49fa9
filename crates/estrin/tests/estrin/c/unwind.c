// Stops at the instructions of each function in functions.h, and unwinds from there. The caller's
// frame must look the same each time as it did on entry, and backtrace() must reach it.
//
// The functions run on a stack that grows as Windows' does: only the page below the last may be touched.
#define _GNU_SOURCE
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include "functions.h"

// DWARF's numbers for the preserved registers that libgcc can read from a signal's frame.
#if defined __x86_64__
static const int PRESERVED[] = {3, 6, 12, 13, 14, 15};
#elif defined __aarch64__
static const int PRESERVED[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75, 76, 77, 78, 79};
enum { TRAP = 0 };
#elif defined __riscv
static const int PRESERVED[] = {8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
enum { TRAP = 0 };
#elif defined __mips__
static const int PRESERVED[] = {16, 17, 18, 19, 20, 21, 22, 23, 30};
enum { TRAP = 0xD };
#endif
enum { PAGE = 4096, PAGES = 256, COUNT = sizeof PRESERVED / sizeof *PRESERVED };

struct frames { uintptr_t stopped, caller, stack, preserved[COUNT], callers_caller; };
static struct frames on_entry;
static const struct function *current;
static void *callers_caller;
static char *stack, *lowest_page;
static int stops, pages;
void end_of_ours(void);

static void fail(const char *what, uintptr_t address) {
    printf("%s: %s at %#lx\n", current->name, what, (long)(address - (uintptr_t)current->code));
    exit(1);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data) {
    struct frames *frames = data;
    uintptr_t address = _Unwind_GetIP(context);
    // A stub of `dispatch` comes before all that it calls.
    if (address >= (uintptr_t)current->code && address < (uintptr_t)end_of_ours) {
        frames->stopped = address;
    } else if (!frames->stopped) {
        return _URC_NO_REASON;
    } else if (!frames->caller) {
        frames->caller = address;
        frames->stack = _Unwind_GetCFA(context);
        for (int i = 0; i < COUNT; i++) frames->preserved[i] = _Unwind_GetGR(context, PRESERVED[i]);
    } else {
        frames->callers_caller = address;
        return _URC_END_OF_STACK;
    }
    return _URC_NO_REASON;
}

#ifdef __x86_64__
// The trap flag stops at every instruction.
#define STEP(how) __asm__ volatile("pushfq; " how ", (%%rsp); popfq" ::: "memory", "cc")
#define START() STEP("orq $0x100")
#define FINISH() STEP("andq $~0x100")
static void resume(uintptr_t address) {}
#else
// Each instruction is replaced by a trap, until it is first reached.
static uint32_t original[1 << 16], *words;
static void lay_traps(void) {
    words = (uint32_t *)current->code;
    uintptr_t skew = (uintptr_t)words % PAGE;
    mprotect((char *)words - skew, skew + current->size, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (size_t i = 0; i < current->size / 4; i++) original[i] = words[i], words[i] = TRAP;
    __builtin___clear_cache((char *)words, (char *)words + current->size);
}
#define START() lay_traps()
#define FINISH()
static void resume(uintptr_t address) {
    if (!address) fail("lost the function", (uintptr_t)words);
    size_t i = (address - (uintptr_t)words) / 4;
    // A trap in a delay slot is reported at its branch.
    if (words[i] != TRAP) i++;
    words[i] = original[i];
    __builtin___clear_cache((char *)(words + i), (char *)(words + i + 1));
}
#endif

static void stop(int signal) {
    struct frames frames = {0};
    _Unwind_Backtrace(visit, &frames);
    uintptr_t address = frames.stopped;
    resume(address);
    if (!address) return;
    frames.stopped = 0;
    if (!stops++) on_entry = frames;
    if (frames.callers_caller != (uintptr_t)callers_caller) fail("lost the caller", address);
    if (memcmp(&frames, &on_entry, sizeof frames)) fail("the caller's frame differs", address);
    void *trace[8];
    int depth = backtrace(trace, 8);
    while (depth && trace[depth - 1] != callers_caller) depth--;
    if (!depth) fail("backtrace() stopped", address);
}

static void grow(int signal, siginfo_t *fault, void *context) {
    lowest_page -= PAGE;
    if ((size_t)((char *)fault->si_addr - lowest_page) >= PAGE) fail("a page was skipped", (uintptr_t)current->code);
    mprotect(lowest_page, PAGE, PROT_READ | PROT_WRITE);
}

// More values than any convention has preserved registers, so that an optimizer keeps one in each.
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12)
#define TAKE(i) long whole##i = wholes[i]; double real##i = reals[i];
#define KEEP(i) wholes[i] = whole##i; reals[i] = real##i;
#define SEED(i) 1001 * i + 7,
static volatile long wholes[] = {EACH(SEED)};
static volatile double reals[] = {EACH(SEED)};

__attribute__((noinline)) static void call(void) {
    callers_caller = __builtin_return_address(0);
    EACH(TAKE)
    START();
    current->code(arrays, LENGTH);
    FINISH();
    EACH(KEEP)
}

static void run(void) {
    call();
    pages = (stack + PAGES * PAGE - lowest_page) / PAGE;
}

int main(void) {
    static char for_signals[1 << 20];
    sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = sizeof for_signals}, 0);
    struct sigaction on_stop = {.sa_handler = stop, .sa_flags = SA_ONSTACK};
    sigaction(SIGTRAP, &on_stop, 0);
    sigaction(SIGILL, &on_stop, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = grow, .sa_flags = SA_ONSTACK | SA_SIGINFO}, 0);
    // Its first call loads the unwinder, which a signal handler must not do.
    backtrace((void *[1]){0}, 1);
    for (current = FUNCTIONS; current->name; current++) {
        static ucontext_t outside, inside;
        fill_arrays();
        stack = mmap(0, PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        lowest_page = stack + PAGES * PAGE;
        stops = 0;
        getcontext(&inside);
        inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGES * PAGE};
        inside.uc_link = &outside;
        makecontext(&inside, run, 0);
        swapcontext(&outside, &inside);
        printf("%s %d %d\n", current->name, stops, pages);
    }
}
