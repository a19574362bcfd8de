#include "proto/slots.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Counts are 32 bits wide, since only lock-free atomics work between processes. */
struct seat {
    _Atomic uint32_t memory_kib; /* at least 1 while a test runs */
    _Atomic uint32_t entered;    /* the board's clock at these two events */
    _Atomic uint32_t left;
    atomic_bool proved;
};

struct board {
    size_t seat_count;
    _Atomic uint32_t clock;
    struct seat seats[];
};

static size_t board_bytes(size_t seats)
{
    return sizeof(struct board) + seats * sizeof(struct seat);
}

struct board *board_open(size_t seats, struct error *err)
{
    struct board *const board =
        mmap(NULL, board_bytes(seats), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (board == MAP_FAILED) {
        error_sys(err, errno, "cannot map memory for %zu clients", seats);
        return NULL;
    }
    board->seat_count = seats;
    return board;
}

void board_close(struct board *board)
{
    if (board)
        munmap(board, board_bytes(board->seat_count));
}

void board_set_proved(struct board *board, size_t seat, bool proved)
{
    board->seats[seat].proved = proved;
}

bool board_is_proved(const struct board *board, size_t seat)
{
    return board->seats[seat].proved;
}

uint64_t board_crowd(const struct board *board, size_t seat)
{
    uint64_t others = 0;
    for (size_t i = 0; i < board->seat_count; i++)
        others += i != seat && board_is_proved(board, i);
    return others;
}

/* Claiming before adding up means that two racing tests may both be refused, never both let in. */
bool board_enter(struct board *board, size_t seat, uint64_t memory_bytes, uint64_t limit_bytes)
{
    const uint64_t memory_kib = memory_bytes / 1024 + 1;
    board->seats[seat].memory_kib = memory_kib < UINT32_MAX ? (uint32_t)memory_kib : UINT32_MAX;
    uint64_t total_kib = 0;
    for (size_t i = 0; i < board->seat_count; i++)
        total_kib += board->seats[i].memory_kib;
    if (total_kib - 1 > limit_bytes / 1024) {
        board->seats[seat].memory_kib = 0;
        return false;
    }
    board->seats[seat].entered = atomic_fetch_add(&board->clock, 1) + 1;
    return true;
}

uint64_t board_leave(struct board *board, size_t seat)
{
    struct seat *const own = &board->seats[seat];
    if (own->memory_kib == 0)
        return 0;
    const uint32_t entered = own->entered;
    const uint32_t now = atomic_fetch_add(&board->clock, 1) + 1;
    own->left = now;
    own->memory_kib = 0;
    uint64_t others = 0;
    for (size_t i = 0; i < board->seat_count; i++) {
        const bool running = board->seats[i].memory_kib > 0;
        const bool left_meanwhile = board->seats[i].left - entered < now - entered;
        others += i != seat && (running || left_meanwhile);
    }
    return others;
}
