#include "mesh/schedule.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/random.h"

static void add(struct schedule *schedule, size_t from, size_t to, uint32_t round)
{
    schedule->pairs[schedule->pair_count++] =
        (struct scheduled_pair){ (uint32_t)from, (uint32_t)to, round };
    if (round >= schedule->rounds)
        schedule->rounds = round + 1;
}

/* The circle method: an odd number of hosts stand in a circle and face each other across it. The
 * one left over meets the last host, if the count is even, or rests. */
static void add_round_robin(struct schedule *schedule, uint32_t hosts)
{
    const uint32_t circle = hosts % 2 ? hosts : hosts - 1;
    for (uint32_t turn = 0; turn < circle; turn++) {
        for (uint32_t step = hosts % 2; step <= circle / 2; step++) {
            const uint32_t a = (turn + step) % circle;
            const uint32_t b = step ? (turn + circle - step) % circle : circle;
            add(schedule, a, b, 2 * turn);
            add(schedule, b, a, 2 * turn + 1);
        }
    }
}

/* 1, -1, 2, -2 and so on, so that a pair is tested both ways. An odd one out goes halfway round,
 * where it is its own opposite. The first, 1, links all hosts. */
static uint32_t stride_of(uint32_t index, uint32_t hosts, uint32_t peers)
{
    if (index > 0 && index + 1 == peers && peers % 2 && hosts % 2 == 0)
        return hosts / 2;
    return index % 2 ? hosts - (index / 2 + 1) : index / 2 + 1;
}

/* Hosts stand in a ring, in shuffled order because neighbours in a list tend to share a rack. */
struct host_ring {
    uint32_t size;
    size_t *hosts;
    uint32_t *free_round; /* by place */
};

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b)
{
    while (b != 0) {
        const uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A stride splits the ring into cycles. Their even links share no host, nor do their odd ones;
 * the last link of a cycle of odd length is a third group. */
static void add_stride(struct schedule *schedule, struct host_ring *ring, uint32_t stride,
                       uint32_t group)
{
    const uint32_t cycles = greatest_common_divisor(ring->size, stride);
    const uint32_t length = ring->size / cycles;
    for (uint32_t cycle = 0; cycle < cycles; cycle++) {
        for (uint32_t link = 0; link < length; link++) {
            if (group != (length % 2 && link + 1 == length ? 2 : link % 2))
                continue;
            const uint32_t from = (cycle + link * stride) % ring->size;
            const uint32_t to = (from + stride) % ring->size;
            const uint32_t round = (uint32_t)max_u64(ring->free_round[from], ring->free_round[to]);
            ring->free_round[from] = ring->free_round[to] = round + 1;
            add(schedule, ring->hosts[from], ring->hosts[to], round);
        }
    }
}

static int add_sample(struct schedule *schedule, uint32_t hosts, uint32_t peers)
{
    struct host_ring ring = { hosts, calloc(hosts, sizeof(size_t)),
                              calloc(hosts, sizeof(uint32_t)) };
    const bool fits = ring.hosts && ring.free_round;
    if (fits) {
        for (size_t i = 0; i < hosts; i++)
            ring.hosts[i] = i;
        random_shuffle(&(struct random){ hosts }, ring.hosts, hosts);
        for (uint32_t i = 0; i < peers; i++)
            for (uint32_t group = 0; group < 3; group++)
                add_stride(schedule, &ring, stride_of(i, hosts, peers), group);
    }
    free(ring.hosts);
    free(ring.free_round);
    return fits ? 0 : -1;
}

static int by_round(const void *left, const void *right)
{
    const struct scheduled_pair *const a = left;
    const struct scheduled_pair *const b = right;
    return a->round != b->round ? (int)a->round - (int)b->round : (int)a->from - (int)b->from;
}

int schedule_make(uint32_t hosts, uint32_t peers, struct schedule *schedule)
{
    *schedule = (struct schedule){ 0 };
    if (hosts < 2 || peers == 0 || peers >= hosts)
        return -1;
    schedule->pairs = calloc((size_t)hosts * peers, sizeof(struct scheduled_pair));
    if (!schedule->pairs)
        return -1;
    if (peers == hosts - 1)
        add_round_robin(schedule, hosts);
    else if (add_sample(schedule, hosts, peers) < 0)
        return -1;
    qsort(schedule->pairs, schedule->pair_count, sizeof(struct scheduled_pair), by_round);
    return 0;
}
