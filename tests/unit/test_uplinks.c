/* The search for groups, against a model of racks whose flows share their uplinks. */
#include "base/random.h"
#include "fleet.h"
#include "mesh/uplinks.h"

enum { MOST_HOSTS = 96 };

struct model {
    uint32_t hosts;
    size_t rack_of[MOST_HOSTS];
    double up; /* of each rack */
    double down;
    double across_each; /* a limit on each flow between racks, or 0 */
    double for_all;     /* a limit on all flows together, or 0 */
    uint32_t slow_host; /* counted from 1 */
    uint64_t scatter_percent;
    uint64_t uneven_percent; /* how far a flow's claim on an uplink strays from the others' */
    uint64_t apart_percent;  /* of the rounds, whose trials then miss each other */
    struct random random;
    size_t runs;
};

static struct model racks_of(uint32_t racks, uint32_t each, double uplink, bool shuffled,
                             uint64_t seed)
{
    struct model model = { racks * each, .up = uplink, .down = uplink, .scatter_percent = 8,
                           .random = { seed } };
    for (uint32_t host = 0; host < model.hosts; host++)
        model.rack_of[host] = host / each;
    if (shuffled)
        random_shuffle(&model.random, model.rack_of, model.hosts);
    return model;
}

static bool run_model(void *context, const struct scheduled_pair *pairs, size_t count,
                      struct opt_f64 *rates)
{
    struct model *const model = context;
    double out[MOST_HOSTS] = { 0 }, in[MOST_HOSTS] = { 0 };
    double claims[MOST_HOSTS];
    bool busy[MOST_HOSTS] = { 0 };
    for (size_t i = 0; i < count; i++) {
        const size_t from = model->rack_of[pairs[i].from], to = model->rack_of[pairs[i].to];
        claims[i] = 100 - (double)model->uneven_percent;
        if (model->uneven_percent > 0)
            claims[i] += (double)random_below(&model->random, 2 * model->uneven_percent + 1);
        out[from] += from != to ? claims[i] : 0;
        in[to] += from != to ? claims[i] : 0;
        assert_false(busy[pairs[i].from] || busy[pairs[i].to] || pairs[i].from == pairs[i].to);
        busy[pairs[i].from] = busy[pairs[i].to] = true;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t from = model->rack_of[pairs[i].from], to = model->rack_of[pairs[i].to];
        const bool slow =
            pairs[i].from + 1 == model->slow_host || pairs[i].to + 1 == model->slow_host;
        double rate = slow ? FAST / 10 : FAST;
        if (from != to)
            rate = fmin(rate, model->across_each > 0
                                  ? model->across_each
                                  : claims[i] * fmin(model->up / out[from], model->down / in[to]));
        if (model->for_all > 0)
            rate = fmin(rate, model->for_all / (double)count);
        const uint64_t loss = random_below(&model->random, 10 * model->scatter_percent + 1);
        rates[i] = known_f64(rate * (1 - (double)loss / 1000));
    }
    model->runs++;
    return true;
}

static struct mesh search(struct model *model, uint32_t peers, size_t most_flows)
{
    struct mesh mesh = fleet_of(model->hosts, peers);
    for (size_t first = 0, count = 0; first < mesh.pair_count; first += count) {
        struct scheduled_pair pairs[MOST_HOSTS];
        struct opt_f64 rates[MOST_HOSTS];
        const struct mesh_pair *const own = &mesh.pairs[first];
        for (count = 0; first + count < mesh.pair_count && own[count].round == own->round &&
                        count < most_flows;
             count++)
            pairs[count] = (struct scheduled_pair){ (uint32_t)own[count].from_index,
                                                    (uint32_t)own[count].to_index, 0 };
        if (model->apart_percent > 0 && random_below(&model->random, 100) < model->apart_percent)
            for (size_t i = 0; i < count; i++)
                run_model(model, &pairs[i], 1, &rates[i]);
        else
            run_model(model, pairs, count, rates);
        for (size_t i = 0; i < count; i++)
            mesh.pairs[first + i].summary.bits_per_second.mean = rates[i];
    }
    model->runs = 0;
    assert_int_equal(uplinks_find(&mesh, &(struct joint_runner){ run_model, model, most_flows }),
                     0);
    judge(&mesh);
    return mesh;
}

/* Fails the test for a group that mixes racks. Returns whether each rack is one whole group. */
static bool found_whole(const struct model *model, const struct mesh *mesh)
{
    bool whole = true;
    for (uint32_t a = 0; a < model->hosts; a++) {
        whole &= mesh->hosts[a].group.known || a + 1 == model->slow_host;
        for (uint32_t b = 0; b < a && mesh->hosts[a].group.known; b++)
            if (mesh->hosts[b].group.known)
                assert_int_equal(mesh->hosts[a].group.value == mesh->hosts[b].group.value,
                                 model->rack_of[a] == model->rack_of[b]);
    }
    return whole;
}

static bool check_racks(uint32_t racks, uint32_t each, double ratio, bool shuffled, uint64_t seed)
{
    struct model model = racks_of(racks, each, each * FAST / ratio, shuffled, seed);
    struct mesh mesh = search(&model, model.hosts - 1, MOST_HOSTS);
    const bool whole = found_whole(&model, &mesh);
    for (size_t i = 0; i < mesh.group_count && whole; i++) {
        assert_near(mesh.groups[i].out.bits_per_second.value / model.up, 0.96, 0.04);
        assert_near(mesh.groups[i].in.bits_per_second.value / model.up, 0.96, 0.04);
        assert_int_equal(mesh.uplink_shared, ANSWER_YES);
        assert_false(mesh.worst_pair.known);
    }
    assert_int_equal(mesh.suspect_count, 0);
    record_free(&mesh_record, &mesh);
    return whole;
}

TEST(racks_that_are_listed_in_order_are_found_with_their_totals)
{
    for (uint32_t racks = 2; racks <= 5; racks++)
        for (uint32_t each = 2; each <= 9; each++)
            for (unsigned ratio = racks == 2 ? 2 : 3; ratio <= 12; ratio *= 2)
                if (!check_racks(racks, each, ratio, false, each))
                    fail_msg("%u racks of %u at %u:1", racks, each, ratio);
}

TEST(racks_in_any_order_are_never_mixed_up_and_mostly_found)
{
    size_t found = 0;
    for (uint32_t seed = 0; seed < 300; seed++)
        found += check_racks(2 + seed % 3, 3 + seed % 7, 3 + seed % 5, true, seed);
    assert_in_range(found, 270, 300);
}

TEST(small_racks_are_found_though_trials_miss_each_other_and_share_unevenly)
{
    size_t missed = 0;
    for (uint32_t seed = 0; seed < 600; seed++) {
        const uint32_t each = 2 + seed % 3;
        struct model model = racks_of(2, each, each * FAST / 2, false, seed);
        model.uneven_percent = 60;
        model.apart_percent = seed % 2 ? 100 : 30;
        struct mesh mesh = search(&model, model.hosts - 1, MOST_HOSTS);
        missed += !found_whole(&model, &mesh);
        record_free(&mesh_record, &mesh);
    }
    assert_in_range(missed, 0, 12);
}

TEST(a_small_group_is_not_taken_for_slow_hosts)
{
    struct model model = racks_of(2, 5, FAST / 2, false, 1);
    model.rack_of[2] = model.rack_of[3] = model.rack_of[4] = 1;
    struct mesh mesh = search(&model, 9, MOST_HOSTS);
    assert_true(found_whole(&model, &mesh));
    assert_int_equal(mesh.groups[0].host_count, 2);
    assert_int_equal(mesh.suspect_count, 0);
    assert_contains(mesh.statement, "All of them run between 2 groups");
    assert_contains(mesh.findings[0].headline, "Two groups of hosts share an uplink");
    record_free(&mesh_record, &mesh);
}

TEST(a_slow_host_is_named_beside_the_groups)
{
    struct model model = racks_of(2, 6, FAST, false, 1);
    model.slow_host = 3;
    struct mesh mesh = search(&model, 11, MOST_HOSTS);
    assert_true(found_whole(&model, &mesh));
    assert_int_equal(mesh.suspect_count, 1);
    assert_string_equal(mesh.suspects[0].name, "h2");
    record_free(&mesh_record, &mesh);
}

TEST(a_sample_is_enough_for_two_racks)
{
    struct model model = racks_of(2, 24, 3 * FAST, true, 1);
    struct mesh mesh = search(&model, 6, MOST_HOSTS);
    assert_true(found_whole(&model, &mesh));
    record_free(&mesh_record, &mesh);
}

TEST(a_limit_on_each_flow_is_not_called_shared)
{
    struct model model = racks_of(2, 4, 0, false, 1);
    model.across_each = FAST / 3;
    struct mesh mesh = search(&model, 7, MOST_HOSTS);
    assert_true(found_whole(&model, &mesh));
    assert_int_equal(mesh.uplink_shared, ANSWER_NO);
    assert_true(mesh.worst_pair.known);
    record_free(&mesh_record, &mesh);
}

TEST(one_test_at_a_time_finds_the_groups_but_claims_no_total)
{
    struct model model = racks_of(2, 4, FAST / 2, false, 1);
    struct mesh mesh = search(&model, 7, 1);
    assert_true(found_whole(&model, &mesh));
    assert_int_equal(mesh.uplink_shared, ANSWER_UNKNOWN);
    record_free(&mesh_record, &mesh);
}

TEST(a_sound_fleet_costs_one_further_test_if_it_is_small)
{
    for (uint32_t each = 6; each <= 7; each++) {
        struct model model = racks_of(2, each, each * FAST, false, 1);
        model.slow_host = 5;
        struct mesh mesh = search(&model, model.hosts - 1, MOST_HOSTS);
        assert_int_equal(model.runs, each == 6);
        assert_int_equal(mesh.group_count, 0);
        record_free(&mesh_record, &mesh);
    }
}

TEST(wide_scatter_or_a_limit_on_all_hardly_ever_makes_groups)
{
    size_t fooled = 0;
    for (uint32_t seed = 0; seed < 600; seed++) {
        struct model model = racks_of(1, 4 + seed % 9, 0, false, seed);
        model.scatter_percent = 25 + seed % 4 * 5;
        model.for_all = seed % 5 == 0 ? 1.5 * FAST : 0;
        struct mesh mesh = search(&model, model.hosts - 1, MOST_HOSTS);
        fooled += mesh.group_count > 0;
        record_free(&mesh_record, &mesh);
    }
    assert_in_range(fooled, 0, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racks_that_are_listed_in_order_are_found_with_their_totals),
        cmocka_unit_test(racks_in_any_order_are_never_mixed_up_and_mostly_found),
        cmocka_unit_test(small_racks_are_found_though_trials_miss_each_other_and_share_unevenly),
        cmocka_unit_test(a_small_group_is_not_taken_for_slow_hosts),
        cmocka_unit_test(a_slow_host_is_named_beside_the_groups),
        cmocka_unit_test(a_sample_is_enough_for_two_racks),
        cmocka_unit_test(a_limit_on_each_flow_is_not_called_shared),
        cmocka_unit_test(one_test_at_a_time_finds_the_groups_but_claims_no_total),
        cmocka_unit_test(a_sound_fleet_costs_one_further_test_if_it_is_small),
        cmocka_unit_test(wide_scatter_or_a_limit_on_all_hardly_ever_makes_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
