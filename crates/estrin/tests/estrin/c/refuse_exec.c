/* An mprotect that makes nothing executable. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int mprotect(void *start, size_t length, int protection) {
    if (protection & PROT_EXEC) {
        errno = EACCES;
        return -1;
    }
    return syscall(SYS_mprotect, start, length, protection);
}
