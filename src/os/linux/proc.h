/* Files of /proc and /sys, whose size is not known before they are read. */
#ifndef NETPROOF_OS_LINUX_PROC_H
#define NETPROOF_OS_LINUX_PROC_H

#include <stddef.h>

#include "base/opt.h"

/* The caller frees the text. NULL when the file cannot be read. */
char *proc_read(const char *path);
struct opt_u64 proc_read_number(const char *path, size_t position);

#endif
