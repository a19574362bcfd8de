#include "os/freebsd/sysctl.h"

#include <errno.h>
#include <string.h>
#include <sys/types.h>

#include <sys/sysctl.h>

struct opt_u64 sysctl_number(const char *name)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } number = { .wide = 0 };
    size_t size = sizeof number;
    if (sysctlbyname(name, &number, &size, NULL, 0) < 0)
        return UNKNOWN_U64;
    return known_u64(size == sizeof number.narrow ? number.narrow : number.wide);
}

bool sysctl_struct(const char *name, void *to, size_t size)
{
    memset(to, 0, size);
    return sysctlbyname(name, to, &size, NULL, 0) == 0 || errno == ENOMEM;
}
