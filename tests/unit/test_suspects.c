#include "base/random.h"
#include "fleet.h"

#define SLOW 94e6

/* A rate of 0 makes the pairs fail. */
static void limit(struct mesh *mesh, uint64_t host, enum fault fault, double rate)
{
    for (struct mesh_pair *pair = mesh->pairs; pair < mesh->pairs + mesh->pair_count; pair++) {
        struct opt_f64 *const mean = &pair->summary.bits_per_second.mean;
        if ((pair->from_index == host && fault != FAULT_RECEIVING) ||
            (pair->to_index == host && fault != FAULT_SENDING)) {
            *mean = rate > 0 ? known_f64(fmin(rate, mean->value)) : UNKNOWN_F64;
            TEXT_COPY(pair->error, rate > 0 ? "" : "refused");
        }
    }
}

static void check_one_slow_host(uint32_t hosts, uint32_t peers, enum fault fault)
{
    struct mesh mesh = fleet_of(hosts, peers);
    limit(&mesh, 1, fault, SLOW);
    judge(&mesh);
    assert_int_equal(mesh.suspect_count, 1);
    assert_string_equal(mesh.suspects[0].name, "h1");
    assert_int_equal(mesh.hosts[1].fault, fault);
    assert_int_equal(mesh.summary.verdict, VERDICT_RED_FLAG);
    assert_near(mesh_pair_rate(&mesh, &mesh.pairs[mesh.worst_pair.value]).value, SLOW, 0);
    assert_contains(mesh.statement, "All of them involve h1.");
    for (struct mesh_pair *pair = mesh.pairs; pair < mesh.pairs + mesh.pair_count; pair++)
        assert_int_equal(pair->slow, pair->explained);
    record_free(&mesh_record, &mesh);
}

TEST(one_slow_host_is_named_alone_with_its_direction)
{
    for (enum fault fault = FAULT_SENDING; fault <= FAULT_BOTH; fault++) {
        for (uint32_t hosts = 3; hosts <= 12; hosts++)
            for (uint32_t peers = 2; peers < hosts; peers++)
                check_one_slow_host(hosts, peers, fault);
        check_one_slow_host(2000, 4, fault);
    }
}

TEST(several_suspects_are_ranked_slowest_first)
{
    struct mesh mesh = fleet_of(8, 7);
    limit(&mesh, 2, FAULT_BOTH, 5 * SLOW);
    limit(&mesh, 4, FAULT_RECEIVING, SLOW);
    limit(&mesh, 6, FAULT_SENDING, 0);
    judge(&mesh);
    assert_contains(mesh.statement, "All of them involve h6 or h4 or h2.");
    assert_contains(mesh.hosts[6].evidence, "h6 fails when sending. 7 of 7 tests from it failed.");
    assert_contains(mesh.hosts[4].evidence, "h4 is slow when receiving.");
    record_free(&mesh_record, &mesh);
}

TEST(scatter_names_no_one)
{
    struct random random = { 1 };
    for (uint32_t run = 0; run < 300; run++) {
        struct mesh mesh = fleet_of(3 + run % 10, 2 + run % 10);
        for (struct mesh_pair *pair = mesh.pairs; pair < mesh.pairs + mesh.pair_count; pair++)
            pair->summary.bits_per_second.mean.value *=
                1 - (double)random_below(&random, 300) / 1000;
        judge(&mesh);
        assert_int_equal(mesh.suspect_count, 0);
        record_free(&mesh_record, &mesh);
    }
}

/* h0 sends at 86% of the ceiling, and the other pairs lie up to `scatter` below it. */
static size_t suspects_beside(double scatter)
{
    struct mesh mesh = fleet_of(6, 2);
    size_t sound = 0;
    FOR_EACH_PAIR(pair, &mesh)
    {
        const double share =
            pair->from_index == 0 ? 0.86 : 1 - scatter * (double)(sound++ % 10) / 9;
        pair->summary.bits_per_second.mean = known_f64(share * FAST);
        pair->summary.verdict = share < 0.9 ? VERDICT_DEGRADED : VERDICT_HEALTHY;
    }
    judge(&mesh);
    const size_t count = mesh.suspect_count;
    record_free(&mesh_record, &mesh);
    return count;
}

TEST(a_small_lag_counts_only_where_the_sound_pairs_agree)
{
    assert_int_equal(suspects_beside(0.01), 1);
    assert_int_equal(suspects_beside(0.11), 0);
}

TEST(a_peer_that_lags_a_little_does_not_hide_a_host_that_fails)
{
    struct mesh mesh = fleet_of(3, 2);
    FOR_EACH_PAIR(pair, &mesh)
    {
        if (pair->from_index == 0 && pair->to_index == 1)
            pair->summary.bits_per_second.mean = known_f64(0.6 * FAST);
    }
    limit(&mesh, 2, FAULT_RECEIVING, 0);
    judge(&mesh);
    assert_int_equal(mesh.suspect_count, 1);
    assert_string_equal(mesh.suspects[0].name, "h2");
    record_free(&mesh_record, &mesh);
}

TEST(a_slow_trunk_is_no_hosts_fault)
{
    for (uint64_t racks = 2; racks <= 8; racks++) {
        struct mesh mesh = fleet_of(24, 23);
        for (struct mesh_pair *pair = mesh.pairs; pair < mesh.pairs + mesh.pair_count; pair++)
            if (pair->from_index % racks != pair->to_index % racks)
                TEXT_COPY(pair->error, "timed out");
        judge(&mesh);
        assert_int_equal(mesh.suspect_count, 0);
        assert_contains(mesh.statement, "No one host can be blamed.");
        record_free(&mesh_record, &mesh);
    }
}

TEST(a_fleet_that_is_slow_throughout_has_no_suspect)
{
    struct mesh mesh = fleet_of(6, 5);
    for (struct mesh_pair *pair = mesh.pairs; pair < mesh.pairs + mesh.pair_count; pair++)
        pair->summary.verdict = VERDICT_RED_FLAG;
    judge(&mesh);
    assert_int_equal(mesh.suspect_count, 0);
    assert_true(mesh.worst_pair.known);
    assert_contains(mesh.statement, "Of 30 pairs, 30 are slow. No host stands out");
    record_free(&mesh_record, &mesh);
}

TEST(two_hosts_cannot_tell_which_is_at_fault)
{
    struct mesh mesh = fleet_of(2, 1);
    limit(&mesh, 0, FAULT_SENDING, SLOW);
    judge(&mesh);
    assert_int_equal(mesh.suspect_count, 0);
    assert_int_equal(mesh.pairs[mesh.worst_pair.value].from_index, 0);
    record_free(&mesh_record, &mesh);
}

TEST(a_dead_host_is_not_a_suspect_and_makes_none)
{
    struct mesh mesh = fleet_of(4, 3);
    limit(&mesh, 3, FAULT_BOTH, 0);
    TEXT_COPY(mesh.hosts[3].error, "did not start");
    judge(&mesh);
    assert_int_equal(mesh.suspect_count, 0);
    assert_false(mesh.worst_pair.known);
    assert_int_equal(mesh.summary.verdict, VERDICT_DEGRADED);
    assert_contains(mesh.statement, "6 pairs measured");
    assert_contains(mesh.statement, "h3 dropped out.");
    record_free(&mesh_record, &mesh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_host_is_named_alone_with_its_direction),
        cmocka_unit_test(several_suspects_are_ranked_slowest_first),
        cmocka_unit_test(scatter_names_no_one),
        cmocka_unit_test(a_small_lag_counts_only_where_the_sound_pairs_agree),
        cmocka_unit_test(a_peer_that_lags_a_little_does_not_hide_a_host_that_fails),
        cmocka_unit_test(a_slow_trunk_is_no_hosts_fault),
        cmocka_unit_test(a_fleet_that_is_slow_throughout_has_no_suspect),
        cmocka_unit_test(two_hosts_cannot_tell_which_is_at_fault),
        cmocka_unit_test(a_dead_host_is_not_a_suspect_and_makes_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
