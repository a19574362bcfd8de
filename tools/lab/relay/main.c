/* lab-relay tap|packet A B SEED: an Ethernet link between the devices A and B.
 *
 * Each line of standard input is "LANE [SETTING=NUMBER]...", where lane 0 runs from A to B and lane
 * 1 back, and is answered with that lane's passed, overflowed and lost frames. The relay ends when
 * its input does. */
#include "lane.h"
#include "port.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
    LANE_COUNT = 2,
    NS_PER_S = 1000 * 1000 * 1000,
    /* A lane with more parcels than this in flight is served once a tick, not once a frame. */
    BUSY_PARCELS = 4,
    TICK_NS = 250 * 1000,
    /* Behind a queue this deep, a coarser tick hardly changes the round trip. */
    DEEP_QUEUE_NS = 4 * 1000 * 1000,
    DEEP_QUEUE_TICK_NS = 750 * 1000,
    READS_PER_TURN = 256,
    COMMAND_MAX_BYTES = 1024,
};

/* Lane i reads from port i and writes to the other. */
struct relay {
    int ports[LANE_COUNT];
    struct lane lanes[LANE_COUNT];
    uint64_t expected_ns; /* what the clock should next show, if the relay is not held up */
};

#define SETTING(name) #name, offsetof(struct lane_settings, name)
static const struct {
    const char *name;
    size_t offset;
} settings[] = {
    { SETTING(rate_bps) },         { SETTING(delay_ns) },      { SETTING(queue_bytes) },
    { SETTING(loss_ppm) },         { SETTING(collision_ppm) }, { SETTING(reorder_ppm) },
    { SETTING(reorder_ns) },       { SETTING(police_bps) },    { SETTING(police_burst_bytes) },
    { SETTING(max_packet_bytes) },
};

/* Every reading of the clock also checks whether the relay has been kept from running. */
static uint64_t read_clock_ns(struct relay *relay)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t now_ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
    for (size_t i = 0; i < LANE_COUNT && now_ns > relay->expected_ns; i++)
        lane_note_late_wake(&relay->lanes[i], relay->expected_ns, now_ns);
    relay->expected_ns = now_ns;
    return now_ns;
}

static uint64_t parse_number(const char *text)
{
    char *end;
    const uint64_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end != '\0')
        errx(2, "'%s' is not a whole number", text);
    return value;
}

static void apply_setting(struct lane *lane, char *assignment)
{
    const char *name = strsep(&assignment, "=");
    for (size_t i = 0; assignment && i < sizeof settings / sizeof *settings; i++) {
        if (strcmp(name, settings[i].name) == 0) {
            const uint64_t value = parse_number(assignment);
            memcpy((char *)&lane->settings + settings[i].offset, &value, sizeof value);
            return;
        }
    }
    errx(2, "'%s' is not SETTING=NUMBER", name);
}

/* Returns false at the end of input. */
static bool obey_command(struct relay *relay)
{
    char line[COMMAND_MAX_BYTES];
    if (!fgets(line, sizeof line, stdin))
        return false;
    line[strcspn(line, "\n")] = '\0';
    char *rest = line;
    const uint64_t index = parse_number(strsep(&rest, " "));
    if (index >= LANE_COUNT)
        errx(2, "there is no lane %" PRIu64, index);
    struct lane *lane = &relay->lanes[index];
    while (rest)
        apply_setting(lane, strsep(&rest, " "));
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", lane->passed_frames, lane->overflowed_frames,
           lane->lost_frames);
    return fflush(stdout) == 0;
}

static void receive(struct relay *relay, size_t index)
{
    static uint8_t bytes[BUNDLE_MAX_BYTES];
    struct lane *lane = &relay->lanes[index];
    for (int i = 0; i < READS_PER_TURN; i++) {
        const ssize_t size_bytes = read(relay->ports[index], bytes, sizeof bytes);
        if (size_bytes < 0)
            return;
        struct bundle bundle;
        if (bundle_parse(&bundle, bytes, (size_t)size_bytes))
            lane_accept(lane, &relay->lanes[1 - index], &bundle, read_clock_ns(relay));
    }
}

static void deliver(struct lane *lane, int port, uint64_t now_ns)
{
    for (struct parcel *parcel; (parcel = lane_take_due(lane, now_ns)); free(parcel)) {
        if (write(port, parcel->bytes, parcel->size_bytes) < 0)
            lane->lost_frames++; /* the card is down */
    }
}

/* Chooses what to wait for, and returns the time to stop waiting, or UINT64_MAX. */
static uint64_t plan_wait(const struct relay *relay, struct pollfd *ports, uint64_t now_ns)
{
    uint64_t wake_ns = UINT64_MAX;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        const struct lane *lane = &relay->lanes[i];
        const bool deep_queue = lane->wire_free_ns > now_ns + DEEP_QUEUE_NS;
        const uint64_t tick_ns = now_ns + (deep_queue ? DEEP_QUEUE_TICK_NS : TICK_NS);
        const bool ticking = lane->parcel_count > BUSY_PARCELS && lane_next_due_ns(lane) < tick_ns;
        const uint64_t due_ns = ticking ? tick_ns : lane_next_due_ns(lane);
        wake_ns = due_ns < wake_ns ? due_ns : wake_ns;
        /* What arrives while the wire is taken would only queue, so it can wait for the tick. */
        const bool can_wait = ticking && lane->wire_free_ns > tick_ns;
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
    } while (!waits[LANE_COUNT].revents || obey_command(relay));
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
        relay.lanes[i].random_state = parse_number(argv[4]) * LANE_COUNT + i;
    }
    setvbuf(stdin, NULL, _IONBF, 0); /* poll must see every command that is still unread */
    ask_for_punctuality();
    run(&relay);
    return 0;
}
