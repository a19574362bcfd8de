#include "run/io/batching.h"

#include "net/socket.h"

#define PERIOD_NS (10 * NS_PER_MS)
#define FILL_SECONDS 0.001 /* the longest that data should wait below the mark */
#define LOW_WATER_TIMEOUT_NS (2 * NS_PER_MS)
#define LEAST_MARK_BYTES (256 * KIB)
#define MOST_MARK_BYTES (2 * MIB)
#define LEAST_SLEEPING_BITS_PER_SECOND 12e9
#define LEAST_SLEEP_BYTES (32 * KIB)
#define CLEAR_WIN 1.08

enum { MOST_REPEAT_WINS = 6 };

void sleep_comparison_period(struct sleep_comparison *comparison, double bits_per_second)
{
    if (comparison->sleeping != comparison->sleeps_win) {
        const double with =
            comparison->sleeping ? bits_per_second : comparison->winner_bits_per_second;
        const double without =
            comparison->sleeping ? comparison->winner_bits_per_second : bits_per_second;
        const bool sleeps_win = with > without * CLEAR_WIN;
        const bool same_winner = sleeps_win == comparison->sleeps_win;
        *comparison = (struct sleep_comparison){
            .sleeping = sleeps_win,
            .sleeps_win = sleeps_win,
            .repeat_wins =
                same_winner ? (unsigned)min_u64(comparison->repeat_wins + 1, MOST_REPEAT_WINS) : 0,
        };
        return;
    }
    comparison->winner_bits_per_second = bits_per_second;
    const bool retry_due = ++comparison->periods >= 2U << comparison->repeat_wins;
    if (bits_per_second < LEAST_SLEEPING_BITS_PER_SECOND)
        comparison->sleeping = false;
    else if (retry_due)
        comparison->sleeping = !comparison->sleeps_win;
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
    if (os_option_set(fd, OS_OPTION_LOW_WATER, max_u64(mark_bytes, 1)) < 0) {
        batching->may_mark = false;
        return;
    }
    socket_set_receive_timeout(fd, mark_bytes ? LOW_WATER_TIMEOUT_NS : 0);
    batching->mark_bytes = mark_bytes;
    batching->used = true;
}

static bool should_sleep(struct batching *batching, double bits_per_second, uint64_t buffer_bytes)
{
    if (batching->sleep_policy == SLEEP_IF_FASTER) {
        sleep_comparison_period(&batching->comparison, bits_per_second);
        return batching->comparison.sleeping;
    }
    const uint64_t sleep_bytes = round_u64(bits_per_second / 8 * seconds_of(BATCHING_SLEEP_NS));
    if (batching->sleep_policy == SLEEP_NEVER || sleep_bytes < LEAST_SLEEP_BYTES)
        return false;
    return batching->sleep_policy == SLEEP_IF_BUSY || sleep_bytes <= buffer_bytes / 4;
}

void batching_follow(struct batching *batching, int fd, uint64_t read_bytes, uint64_t now_ns)
{
    batching->seen_bytes += read_bytes;
    const uint64_t passed_ns = now_ns - batching->since_ns;
    if (passed_ns < PERIOD_NS || (!batching->may_mark && batching->sleep_policy == SLEEP_NEVER))
        return;
    const double bits_per_second = (double)batching->seen_bytes * 8 / seconds_of(passed_ns);
    const uint64_t buffer_bytes = u64_or(os_option_get(fd, OS_OPTION_RECEIVE_BUFFER), 0);
    batching->sleeping = should_sleep(batching, bits_per_second, buffer_bytes);
    batching->used |= batching->sleeping;
    if (batching->may_mark)
        set_mark(batching, fd,
                 batching->sleeping ? 0 : low_water_mark_bytes(bits_per_second, buffer_bytes));
    batching->since_ns = now_ns;
    batching->seen_bytes = 0;
}

void batching_release(struct batching *batching, int fd)
{
    set_mark(batching, fd, 0);
}
