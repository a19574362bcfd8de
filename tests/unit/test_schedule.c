#include <stdbool.h>
#include <stdlib.h>

#include "base/number.h"
#include "mesh/schedule.h"
#include "unit.h"

struct seat {
    uint32_t sent;
    uint32_t received;
    uint32_t free_round;
    uint32_t parent;
};

static uint32_t root_of(struct seat *seats, uint32_t host)
{
    while (seats[host].parent != host)
        host = seats[host].parent = seats[seats[host].parent].parent;
    return host;
}

/* Checks all that schedule.h promises, and returns how many pairs are tested one way only. */
static size_t check(uint32_t hosts, uint32_t peers)
{
    struct schedule schedule;
    assert_int_equal(schedule_make(hosts, peers, &schedule), 0);
    assert_int_equal(schedule.pair_count, (size_t)hosts * peers);
    assert_in_range(schedule.rounds, 2, peers == hosts - 1 ? 2 * hosts : 3 * peers);
    struct seat *const seats = test_calloc(hosts, sizeof *seats);
    bool *const seen = test_calloc((size_t)hosts * hosts, sizeof *seen);
    for (uint32_t host = 0; host < hosts; host++)
        seats[host].parent = host;
    size_t one_way = 0;
    uint32_t round = 0;
    for (size_t i = 0; i < schedule.pair_count; i++) {
        const struct scheduled_pair entry = schedule.pairs[i];
        assert_true(entry.from < hosts && entry.to < hosts && entry.from != entry.to);
        assert_true(entry.round >= round && entry.round < schedule.rounds);
        round = entry.round;
        struct seat *const from = &seats[entry.from];
        struct seat *const to = &seats[entry.to];
        assert_true(from->free_round <= round && to->free_round <= round);
        assert_false(seen[(size_t)entry.from * hosts + entry.to]);
        seen[(size_t)entry.from * hosts + entry.to] = true;
        one_way = seen[(size_t)entry.to * hosts + entry.from] ? one_way - 1 : one_way + 1;
        from->free_round = to->free_round = round + 1;
        from->sent++;
        to->received++;
        const uint32_t root = root_of(seats, entry.to);
        seats[root_of(seats, entry.from)].parent = root;
    }
    for (uint32_t host = 0; host < hosts; host++) {
        assert_int_equal(seats[host].sent, peers);
        assert_int_equal(seats[host].received, peers);
        assert_int_equal(root_of(seats, host), root_of(seats, 0));
    }
    test_free(seen);
    test_free(seats);
    free(schedule.pairs);
    return one_way;
}

TEST(every_ordered_pair_is_tested_once)
{
    for (uint32_t hosts = 2; hosts <= 65; hosts++)
        assert_int_equal(check(hosts, hosts - 1), 0);
    assert_int_equal(check(317, 316), 0);
    assert_int_equal(check(2000, 1999), 0);
}

TEST(a_sample_is_balanced_and_connected)
{
    for (uint32_t hosts = 3; hosts <= 40; hosts++)
        for (uint32_t peers = 1; peers < hosts - 1; peers++)
            check(hosts, peers);
}

TEST(a_large_sample_tests_both_ways_where_arithmetic_allows)
{
    static const uint32_t sizes[] = { 255, 1000, 1999, 2000 };
    static const uint32_t samples[] = { 1, 2, 3, 4, 9, 50 };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t k = 0; k < COUNT_OF(samples); k++) {
            const bool possible = samples[k] > 1 && sizes[i] * samples[k] % 2 == 0;
            assert_int_equal(check(sizes[i], samples[k]), possible ? 0 : sizes[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ordered_pair_is_tested_once),
        cmocka_unit_test(a_sample_is_balanced_and_connected),
        cmocka_unit_test(a_large_sample_tests_both_ways_where_arithmetic_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
