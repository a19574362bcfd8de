#ifndef NETPROOF_OS_FREEBSD_SYSCTL_H
#define NETPROOF_OS_FREEBSD_SYSCTL_H

#include <stddef.h>

#include "base/opt.h"

/* Of 32 or 64 bits. */
struct opt_u64 sysctl_number(const char *name);
/* Statistics grow at their end from release to release, so a longer or shorter struct will do. */
bool sysctl_struct(const char *name, void *to, size_t size);

#endif
