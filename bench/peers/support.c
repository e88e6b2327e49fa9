#include <stddef.h>
#include <time.h>

/* References from the C library, one precision above the type under test. */
void apply_double(double (*f)(double), double *x, size_t n) {
  for (size_t i = 0; i < n; i++) x[i] = f(x[i]);
}

void apply_long(long double (*f)(long double), long double *x, size_t n) {
  for (size_t i = 0; i < n; i++) x[i] = f(x[i]);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

double seconds_per_call(void (*map)(void *const *, size_t), void *const *args, size_t n, size_t calls) {
  double start = now();
  for (size_t i = 0; i < calls; i++) map(args, n);
  return (now() - start) / calls;
}
