// Times contenders in turn, so that a change of the machine's pace touches all alike.
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

// Sets `best[which]` to the least nanoseconds that `run(which)` takes, for each of `count`.
static void race(void (*run)(int), int count, double *best) {
    enum { ROUNDS = 300, CALLS = 20 };
    for (int round = 0; round < ROUNDS; round++)
        for (int which = 0; which < count; which++) {
            double start = now();
            for (int call = 0; call < CALLS; call++) run(which);
            double time = (now() - start) / CALLS;
            if (round == 0 || time < best[which]) best[which] = time;
        }
}
