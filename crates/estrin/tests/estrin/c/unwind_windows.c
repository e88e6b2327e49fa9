// Stops at every instruction of each function in functions.h, and has Windows unwind from there. That
// must give the same registers as the function's return then does.
#include <stdio.h>
#include <windows.h>

#include "functions.h"

enum { TRAP_FLAG = 0x100 };
#define PRESERVED(f) f(Rbx) f(Rbp) f(Rsi) f(Rdi) f(R12) f(R13) f(R14) f(R15) \
    f(Xmm6) f(Xmm7) f(Xmm8) f(Xmm9) f(Xmm10) f(Xmm11) f(Xmm12) f(Xmm13) f(Xmm14) f(Xmm15)

static const struct function *current;
static CONTEXT callers, expected;
static DWORD64 lowest;
static int stops;

static void unwind(CONTEXT *context) {
    DWORD64 base, frame;
    void *handler_data;
    RUNTIME_FUNCTION *entry = RtlLookupFunctionEntry(context->Rip, &base, 0);
    if (entry) {
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context->Rip, entry, context, &handler_data, &frame, 0);
    } else {
        context->Rip = *(DWORD64 *)context->Rsp;
        context->Rsp += 8;
    }
}

static void compare(const CONTEXT *context, DWORD64 address) {
#define COMPARE(reg)                                                                   \
    if (memcmp(&context->reg, &expected.reg, sizeof expected.reg)) {                   \
        printf("%s: " #reg " differs at %#x\n", current->name, (int)(address - start)); \
        exit(1);                                                                       \
    }
    DWORD64 start = (DWORD64)current->code;
    COMPARE(Rip) COMPARE(Rsp) PRESERVED(COMPARE)
}

static LONG CALLBACK stop(EXCEPTION_POINTERS *exception) {
    CONTEXT *context = exception->ContextRecord;
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP) return EXCEPTION_CONTINUE_SEARCH;
    context->EFlags |= TRAP_FLAG;
    if (context->Rip == (DWORD64)current->code && !stops) {
        // Each preserved register gets bytes of its own, until the function has returned.
        int mark = 0x40;
        callers = *context;
#define MARK(name) memset(&context->name, mark++, sizeof context->name);
        PRESERVED(MARK)
        expected = *context;
        expected.Rip = *(DWORD64 *)context->Rsp;
        expected.Rsp += 8;
        lowest = context->Rsp;
    } else if (!stops) {
        return EXCEPTION_CONTINUE_EXECUTION;
    }
    if (context->Rip == expected.Rip) {
        compare(context, context->Rip);
#define RESTORE(name) context->name = callers.name;
        PRESERVED(RESTORE)
        context->EFlags &= ~TRAP_FLAG;
    } else {
        CONTEXT unwound = *context;
        unwind(&unwound);
        compare(&unwound, context->Rip);
        lowest = min(lowest, context->Rsp);
        stops++;
    }
    return EXCEPTION_CONTINUE_EXECUTION;
}

int main(void) {
    AddVectoredExceptionHandler(1, stop);
    for (current = FUNCTIONS; current->name; current++) {
        fill_arrays();
        stops = 0;
        __asm__ volatile("pushfq; orq $0x100, (%%rsp); popfq" ::: "memory", "cc");
        current->code(arrays, LENGTH);
        printf("%s %d %d\n", current->name, stops, (int)((expected.Rsp - lowest) / 4096));
    }
}
