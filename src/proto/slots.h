/* What a server's children know of each other: a seat each, in shared memory. */
#ifndef NETPROOF_PROTO_SLOTS_H
#define NETPROOF_PROTO_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct board;

/* Call it before forking. */
struct board *board_open(size_t seats, struct error *err);
void board_close(struct board *board);

/* A seat is proved from when its client has passed any key until the listener vacates it. */
void board_set_proved(struct board *board, size_t seat, bool proved);
bool board_is_proved(const struct board *board, size_t seat);
/* How many other seats are proved. */
uint64_t board_crowd(const struct board *board, size_t seat);

/* Marks a test as running, unless its memory would take the total past the limit. */
bool board_enter(struct board *board, size_t seat, uint64_t memory_bytes, uint64_t limit_bytes);
/* Returns how many other seats ran a test meanwhile. The listener calls it for a dead child. */
uint64_t board_leave(struct board *board, size_t seat);

#endif
