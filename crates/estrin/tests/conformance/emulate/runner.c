// A freestanding program: reads the arena from standard input, calls run_all on it and writes it
// back. ARENA is its size in bytes. It exits with 4 if a preserved register has changed.
//
// Whatever system it is compiled for, it makes Linux's system calls, unless it is `HOSTED` on Windows.
#include <stdint.h>

void run_all(char *arena);
static _Alignas(64) char arena[ARENA];

#ifdef _MSC_VER
int _fltused;
#endif

// SYS: instruction, then the registers of the call number, arguments and result.
#if defined HOSTED
#include <fcntl.h>
#include <io.h>
enum { READ, WRITE, EXIT };
static intptr_t sys(intptr_t number, intptr_t fd, char *data, intptr_t size) {
  if (number == EXIT) _exit(fd);
  _setmode(fd, _O_BINARY);
  return number == READ ? _read(fd, data, size) : _write(fd, data, size);
}
#define runner_main main
#elif defined __x86_64__
enum { READ = 0, WRITE = 1, EXIT = 60 };
#define SYS "syscall", "rax", "rdi", "rsi", "rdx", "rax", "rcx", "r11"
__asm__(".globl _start; _start: call runner_main");
#elif defined __aarch64__
enum { READ = 63, WRITE = 64, EXIT = 93 };
#define SYS "svc 0", "x8", "x0", "x1", "x2", "x0", "cc"
__asm__(".globl _start\n_start: b runner_main");
#elif defined __riscv
enum { READ = 63, WRITE = 64, EXIT = 93 };
#define SYS "ecall", "a7", "a0", "a1", "a2", "a0", "cc"
__asm__(".globl _start; _start: j runner_main");
#elif defined __loongarch64
enum { READ = 63, WRITE = 64, EXIT = 93 };
#define SYS "syscall 0", "a7", "a0", "a1", "a2", "a0", \
  "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8"
__asm__(".globl _start; _start: b runner_main");
#elif defined __mips__
#ifdef __mips64
enum { READ = 5000, WRITE = 5001, EXIT = 5058 };
#define GROW "nop"
#else
enum { READ = 4003, WRITE = 4004, EXIT = 4001 };
#define GROW "addiu $sp, -16"
#endif
// Failure is a flag in $7 with a positive errno, so make the result -1.
#define SYS "syscall; beqz $7, 1f; li $2, -1; 1:", "$2", "$4", "$5", "$6", "$2", \
  "$1", "$3", "$7", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25"
// Position-independent code expects its own address in $25; o32 expects stack for arguments.
__asm__(".globl _start; _start: lui $28, %hi(_gp); addiu $28, %lo(_gp);"
        "lui $25, %hi(runner_main); addiu $25, %lo(runner_main);" GROW "; jalr $25");
#endif

#ifndef HOSTED
#define CALL(insn, rn, ra, rb, rc, result, ...)                                       \
  register intptr_t n __asm__(rn) = number, a __asm__(ra) = fd, c __asm__(rc) = size; \
  register char *b __asm__(rb) = data;                                                \
  register intptr_t r __asm__(result);                                                \
  __asm__ volatile(insn : "=r"(r) : "r"(n), "r"(a), "r"(b), "r"(c) : "memory", __VA_ARGS__)
#define EXPAND(...) CALL(__VA_ARGS__)
static intptr_t sys(intptr_t number, intptr_t fd, char *data, intptr_t size) {
  EXPAND(SYS);
  return r;
}
void runner_main(void) __asm__("runner_main");
#endif

static void transfer(intptr_t number, intptr_t fd) {
  for (intptr_t done = 0, step; done < ARENA; done += step)
    if ((step = sys(number, fd, arena + done, ARENA - done)) <= 0) sys(EXIT, 3, 0, 0);
}

// More values than any convention has preserved registers, so that an optimizer keeps one in each.
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12)
#define TAKE(i) intptr_t whole##i = wholes[i]; double real##i = reals[i];
#define COMPARE(i) changed |= whole##i != wholes[i] || real##i != reals[i];
#define SEED(i) 1001 * i + 7,
static volatile intptr_t wholes[] = {EACH(SEED)};
static volatile double reals[] = {EACH(SEED)};

void runner_main(void) {
  void (*volatile call)(char *) = run_all;  // indirect: sets $25 on MIPS
  transfer(READ, 0);
  EACH(TAKE)
  intptr_t changed = 0;
#if defined __aarch64__ && !defined __ELF__
  // x18 belongs to the system.
  __asm__ volatile("mov x18, 18");
  call(arena);
  __asm__ volatile("eor %0, x18, %1" : "=r"(changed) : "r"((intptr_t)18));
#else
  call(arena);
#endif
  EACH(COMPARE)
  transfer(WRITE, 1);
  sys(EXIT, changed ? 4 : 0, 0, 0);
}
