/* POSIX socket options that the data paths set for themselves. A refusal costs only speed. */
#ifndef NETPROOF_RUN_IO_TUNING_H
#define NETPROOF_RUN_IO_TUNING_H

#include <stdint.h>

/* `which` is SO_SNDBUF or SO_RCVBUF. Gives 0 when unknown. */
uint64_t buffer_bytes_of(int fd, int which);
/* Raises a buffer towards `bytes`, as far as the system allows. */
void tune_grow_buffer(int fd, int which, uint64_t bytes);
/* 0 waits without limit. */
void tune_receive_timeout(int fd, uint64_t timeout_ns);
void tune_no_delay(int fd);

#endif
