/* The conversion of TCP_INFO, apart from the call. */
#ifndef NETPROOF_OS_LINUX_TCP_INFO_H
#define NETPROOF_OS_LINUX_TCP_INFO_H

/* glibc's <netinet/tcp.h> has a shorter struct of the same name, without the limit timers. */
#include <linux/tcp.h>

#include "model/evidence.h"

/* Older kernels fill less: `length` is how much. */
struct tcp_state tcp_state_from_info(const struct tcp_info *info, size_t length);

#endif
