/* lab-relay tap|packet A B SEED: an Ethernet link between the devices A and B.
 *
 * Each line of standard input is "LANE [SETTING=NUMBER]...", where lane 0 runs from A to B and lane
 * 1 back, and is answered with that lane's passed, overflowed and lost frames. The line "late" is
 * answered with the nanoseconds for which the relay has fallen behind real time: in all, and at
 * most at once. The relay ends when its input does. */
#include "port.h"
#include "relay.h"
#include "timing.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A lane with more parcels than this in flight is served once a tick, not once a frame. */
    BUSY_PARCELS = 4,
    TICK_NS = 250 * 1000,
    /* Behind a queue this deep, a coarser tick hardly changes the round trip. */
    DEEP_QUEUE_NS = 4 * 1000 * 1000,
    DEEP_QUEUE_TICK_NS = 750 * 1000,
    READS_PER_TURN = 256,
    /* Frames that are read together look like a burst, which only a queue of this depth hides. */
    BATCHING_QUEUE_NS = 2 * NS_PER_MS,
    LATE_MIN_NS = 2 * NS_PER_MS,
};

static uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* Every reading of the clock also checks whether the relay has been kept from running. */
static uint64_t read_clock_ns(struct relay *relay)
{
    const uint64_t now_ns = monotonic_ns() - relay->origin_ns;
    const uint64_t late_ns = now_ns - earlier(relay->expected_ns, now_ns);
    for (size_t i = 0; i < LANE_COUNT && late_ns > 0; i++)
        hop_note_late_wake(&relay->lanes[i].hop, relay->expected_ns, now_ns);
    if (late_ns > LATE_MIN_NS) {
        relay->late_ns += late_ns;
        relay->worst_late_ns = later(relay->worst_late_ns, late_ns);
    }
    relay->expected_ns = now_ns;
    return now_ns;
}

static void receive(struct relay *relay, size_t index)
{
    static uint8_t bytes[BUNDLE_MAX_BYTES];
    struct lane *lane = &relay->lanes[index];
    for (int i = 0; i < READS_PER_TURN; i++) {
        const ssize_t size_bytes = read(relay->ports[index], bytes, sizeof bytes);
        if (size_bytes < 0)
            return;
        lane_accept(lane, &relay->lanes[1 - index], bytes, (size_t)size_bytes,
                    read_clock_ns(relay));
    }
}

static void deliver(struct lane *lane, int port, uint64_t now_ns)
{
    for (struct parcel *parcel; (parcel = flight_take_due(&lane->flight, now_ns)); free(parcel)) {
        if (write(port, parcel->bytes, parcel->size_bytes) < 0)
            lane->lost_frames++; /* the card is down */
    }
}

static bool hides_bursts(const struct lane *lane)
{
    return duration_ns(lane->settings.queue_bytes, lane->settings.rate_bps) >= BATCHING_QUEUE_NS;
}

/* Chooses what to wait for, and returns the time to stop waiting, or UINT64_MAX. */
static uint64_t plan_wait(const struct relay *relay, struct pollfd *ports, uint64_t now_ns)
{
    uint64_t wake_ns = UINT64_MAX;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        const struct lane *lane = &relay->lanes[i];
        const bool deep_queue = lane->hop.free_ns > now_ns + DEEP_QUEUE_NS;
        const uint64_t tick_ns = now_ns + (deep_queue ? DEEP_QUEUE_TICK_NS : TICK_NS);
        const uint64_t due_ns = flight_next_due_ns(&lane->flight);
        const bool ticking = lane->flight.parcel_count > BUSY_PARCELS && due_ns < tick_ns;
        wake_ns = earlier(wake_ns, ticking ? tick_ns : due_ns);
        /* What arrives while the wire is taken would only queue, so it can wait for the tick. */
        const bool can_wait = ticking && lane->hop.free_ns > tick_ns && hides_bursts(lane);
        ports[i] = (struct pollfd){ .fd = can_wait ? -1 : relay->ports[i], .events = POLLIN };
    }
    return wake_ns;
}

static void run(struct relay *relay)
{
    struct pollfd waits[LANE_COUNT + 1] = { [LANE_COUNT] = { STDIN_FILENO, POLLIN, 0 } };
    do {
        uint64_t now_ns = read_clock_ns(relay);
        const uint64_t wake_ns = plan_wait(relay, waits, now_ns);
        const uint64_t wait_ns = wake_ns > now_ns ? wake_ns - now_ns : 0;
        const struct timespec timeout = { (time_t)(wait_ns / NS_PER_S),
                                          (long)(wait_ns % NS_PER_S) };
        relay->expected_ns = wait_ns ? wake_ns : now_ns;
        if (ppoll(waits, LANE_COUNT + 1, wake_ns == UINT64_MAX ? NULL : &timeout, NULL) < 0 &&
            errno != EINTR)
            err(1, "wait for frames");
        now_ns = read_clock_ns(relay);
        for (size_t i = 0; i < LANE_COUNT; i++)
            deliver(&relay->lanes[i], relay->ports[1 - i], now_ns);
        /* A delivery often draws its answer at once, so both ports are read whatever poll said. */
        for (size_t i = 0; i < LANE_COUNT; i++)
            receive(relay, i);
    } while (!waits[LANE_COUNT].revents || command_obey(relay));
}

/* A wire does not wait for a CPU. Without the privilege for this, late wakes are made up for. */
static void ask_for_punctuality(void)
{
    const struct sched_param lowest_real_time = { .sched_priority = 1 };
    sched_setscheduler(0, SCHED_FIFO, &lowest_real_time);
    prctl(PR_SET_TIMERSLACK, 1UL);
}

int main(int argc, char **argv)
{
    const bool tap = argc == 5 && strcmp(argv[1], "tap") == 0;
    if (argc != 5 || (!tap && strcmp(argv[1], "packet") != 0))
        errx(2, "usage: lab-relay tap|packet DEVICE DEVICE SEED");
    static struct relay relay;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        const char *name = argv[2 + i];
        relay.ports[i] = tap ? port_open_tap(name) : port_open_packet(name);
        if (relay.ports[i] < 0)
            err(1, "open %s", name);
        lane_seed(&relay.lanes[i], command_parse_number(argv[4]), i);
    }
    setvbuf(stdin, NULL, _IONBF, 0); /* poll must see every command that is still unread */
    ask_for_punctuality();
    relay.origin_ns = monotonic_ns() - NS_PER_S; /* room for times in the recent past */
    relay.expected_ns = UINT64_MAX;
    run(&relay);
    return 0;
}
