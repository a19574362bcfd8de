#include "run/io/batching.h"

#include <sys/socket.h>

#include "os/datapath.h"
#include "run/io/tuning.h"

#define PERIOD_NS (10 * NS_PER_MS)
#define FILL_SECONDS 0.001 /* the longest that data should wait below the mark */
#define PATIENCE_NS (2 * NS_PER_MS)
#define LEAST_MARK_BYTES (256 * KIB)
#define MOST_MARK_BYTES (2 * MIB)
#define LEAST_NAPPING_BITS_PER_SECOND 12e9
#define LEAST_NAP_BYTES (32 * KIB)
#define CLEAR_WIN 1.08

enum { MOST_DEFENCES = 6 };

void nap_contest_period(struct nap_contest *contest, double bits_per_second)
{
    if (contest->napping != contest->naps_win) {
        const double with = contest->napping ? bits_per_second : contest->winner_bits_per_second;
        const double without = contest->napping ? contest->winner_bits_per_second : bits_per_second;
        const bool naps_win = with > without * CLEAR_WIN;
        const bool defended = naps_win == contest->naps_win;
        *contest = (struct nap_contest){
            .napping = naps_win,
            .naps_win = naps_win,
            .defences = defended ? (unsigned)min_u64(contest->defences + 1, MOST_DEFENCES) : 0,
        };
        return;
    }
    contest->winner_bits_per_second = bits_per_second;
    const bool challenge_due = ++contest->periods >= 2U << contest->defences;
    if (bits_per_second < LEAST_NAPPING_BITS_PER_SECOND)
        contest->napping = false;
    else if (challenge_due)
        contest->napping = !contest->naps_win;
}

uint64_t low_water_mark_bytes(double bits_per_second, uint64_t receive_buffer_bytes)
{
    /* Unread data narrows the window, so the mark stays a small part of the buffer. */
    const uint64_t most =
        min_u64(round_u64(bits_per_second / 8 * FILL_SECONDS), receive_buffer_bytes / 4);
    uint64_t mark = MOST_MARK_BYTES;
    while (mark > most)
        mark /= 2;
    return mark >= LEAST_MARK_BYTES ? mark : 0;
}

static void set_mark(struct batching *batching, int fd, uint64_t mark_bytes)
{
    if (mark_bytes == batching->mark_bytes)
        return;
    if (path_set_low_water(fd, (size_t)max_u64(mark_bytes, 1)) < 0) {
        batching->may_mark = false;
        return;
    }
    tune_receive_timeout(fd, mark_bytes ? PATIENCE_NS : 0);
    batching->mark_bytes = mark_bytes;
    batching->used = true;
}

static bool should_nap(struct batching *batching, double bits_per_second, uint64_t buffer_bytes)
{
    if (batching->nap_policy == NAP_IF_FASTER) {
        nap_contest_period(&batching->contest, bits_per_second);
        return batching->contest.napping;
    }
    const uint64_t nap_bytes = round_u64(bits_per_second / 8 * seconds_of(BATCHING_NAP_NS));
    if (batching->nap_policy == NAP_NEVER || nap_bytes < LEAST_NAP_BYTES)
        return false;
    return batching->nap_policy == NAP_IF_BUSY || nap_bytes <= buffer_bytes / 4;
}

void batching_follow(struct batching *batching, int fd, uint64_t read_bytes, uint64_t now_ns)
{
    batching->seen_bytes += read_bytes;
    const uint64_t passed_ns = now_ns - batching->since_ns;
    if (passed_ns < PERIOD_NS || (!batching->may_mark && batching->nap_policy == NAP_NEVER))
        return;
    const double bits_per_second = (double)batching->seen_bytes * 8 / seconds_of(passed_ns);
    const uint64_t buffer_bytes = buffer_bytes_of(fd, SO_RCVBUF);
    batching->napping = should_nap(batching, bits_per_second, buffer_bytes);
    batching->used |= batching->napping;
    if (batching->may_mark)
        set_mark(batching, fd,
                 batching->napping ? 0 : low_water_mark_bytes(bits_per_second, buffer_bytes));
    batching->since_ns = now_ns;
    batching->seen_bytes = 0;
}

void batching_release(struct batching *batching, int fd)
{
    set_mark(batching, fd, 0);
}
