#include "made_up.h"

static struct summary summary_at(struct result *result, double mbit)
{
    add_trial(result, mbit);
    summarize(result);
    const struct summary summary = result->summary;
    result_free(result);
    return summary;
}

TEST(the_founding_figures_get_their_shares)
{
    struct result gigabit = two_hosts(1000), fast = two_hosts(100);
    const struct summary bad = summary_at(&gigabit, 40.77), good = summary_at(&fast, 94.04);
    assert_near(bad.share.value, 0.0433, 0.00005);
    assert_int_equal(bad.verdict, VERDICT_RED_FLAG);
    assert_near(good.share.value, 0.9988, 0.0001);
    assert_int_equal(good.verdict, VERDICT_HEALTHY);
}

TEST(the_ceiling_is_what_was_stated_else_the_slower_card)
{
    struct result cards = two_hosts(1000), stated = two_hosts(100);
    cards.hosts[END_SERVER].link.bits_per_second = known_u64(100 * MBIT);
    stated.criteria.link_bits_per_second = known_u64(1000 * MBIT);
    const struct ceiling by_cards = summary_at(&cards, 94).ceiling,
                         by_user = summary_at(&stated, 94).ceiling;
    assert_int_equal(by_cards.source, CEILING_INTERFACE);
    assert_near(by_cards.link_bits_per_second.value, 100e6, 0);
    assert_int_equal(by_user.source, CEILING_STATED);
    assert_near(by_user.link_bits_per_second.value, 1e9, 0);
}

TEST(a_shaper_counts_1514_bytes_a_frame_and_only_on_its_own_way)
{
    struct result out = two_hosts(1000), back = two_hosts(1000);
    out.hosts[END_CLIENT].link.shaper_bits_per_second = known_u64(100 * MBIT);
    back.hosts[END_SERVER].link.shaper_bits_per_second = known_u64(100 * MBIT);
    const struct ceiling shaped = summary_at(&out, 95).ceiling;
    assert_int_equal(shaped.source, CEILING_SHAPER);
    assert_near(shaped.link_bits_per_second.value, 100e6, 0);
    assert_near(shaped.goodput_bits_per_second.value, 95.64e6, 0.005e6);
    assert_int_equal(summary_at(&back, 941).ceiling.source, CEILING_INTERFACE);
}

TEST(a_bond_gives_each_flow_one_card)
{
    for (uint64_t streams = 1; streams <= 3; streams++) {
        struct result bond = two_hosts(1000);
        bond.spec.streams = streams;
        bond.hosts[END_CLIENT].link.members = bond.hosts[END_SERVER].link.members = known_u64(2);
        assert_near(summary_at(&bond, 900).ceiling.link_bits_per_second.value,
                    streams == 1 ? 1e9 : 2e9, 0);
    }
}

TEST(both_ways_at_once_pay_for_acknowledgements)
{
    struct result result = two_hosts(100);
    result.spec.direction = DIRECTION_BOTH;
    const struct summary summary = summary_at(&result, 94.1);
    assert_near(summary.ceiling.goodput_bits_per_second.value, 2 * 100e6 * 1448 / (1538 + 45), 1);
    assert_near(summary.reverse_bits_per_second.mean.value, 94.1e6, 10);
    assert_int_equal(summary.verdict, VERDICT_HEALTHY);
}

TEST(more_than_the_wire_can_carry_is_implausible)
{
    struct result result = two_hosts(100);
    assert_int_equal(summary_at(&result, 99).verdict, VERDICT_IMPLAUSIBLE);
}

TEST(a_hop_is_the_ceiling_on_a_routed_path_and_a_red_flag_on_a_subnet)
{
    for (int routed = 0; routed <= 1; routed++) {
        struct result result = two_hosts(1000);
        result.hosts[END_CLIENT].link.peer_on_link = answer_of(!routed);
        add_udp_step(&result, 60, 60, 0);
        add_udp_step(&result, 150, 95.7, 10 * NS_PER_MS);
        const struct summary summary = summary_at(&result, 94);
        assert_near(summary.capacity_bits_per_second.value, 100e6, 0.1e6);
        assert_int_equal(summary.ceiling.source, routed ? CEILING_ESTIMATED : CEILING_INTERFACE);
        assert_int_equal(summary.verdict, routed ? VERDICT_HEALTHY : VERDICT_RED_FLAG);
    }
}

TEST(small_transactions_have_no_ceiling_and_large_ones_do)
{
    for (int large = 0; large <= 1; large++) {
        struct result result = two_hosts(100);
        result.spec.pattern = PATTERN_RR;
        result.spec.request_bytes = 1;
        result.spec.response_bytes = large ? 16 * MIB : 1;
        assert_int_equal(summary_at(&result, 1).ceiling.goodput_bits_per_second.known, large);
    }
}

TEST(an_interrupted_trial_counts_only_when_there_is_no_other)
{
    struct result result = two_hosts(100);
    add_trial(&result, 10)->status = TRIAL_INTERRUPTED;
    add_trial(&result, 20)->status = TRIAL_FAILED;
    summarize(&result);
    assert_near(result.summary.bits_per_second.mean.value, 10e6, 1);
    const struct summary summary = summary_at(&result, 94);
    assert_near(summary.bits_per_second.mean.value, 94e6, 1);
    assert_int_equal(summary.trials, 1);
}

TEST(with_no_trial_nothing_is_known)
{
    struct result result = two_hosts(100);
    diagnose(&result);
    assert_false(result.summary.bits_per_second.mean.known || result.summary.share.known);
    assert_int_equal(result.finding_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_founding_figures_get_their_shares),
        cmocka_unit_test(the_ceiling_is_what_was_stated_else_the_slower_card),
        cmocka_unit_test(a_shaper_counts_1514_bytes_a_frame_and_only_on_its_own_way),
        cmocka_unit_test(a_bond_gives_each_flow_one_card),
        cmocka_unit_test(both_ways_at_once_pay_for_acknowledgements),
        cmocka_unit_test(more_than_the_wire_can_carry_is_implausible),
        cmocka_unit_test(a_hop_is_the_ceiling_on_a_routed_path_and_a_red_flag_on_a_subnet),
        cmocka_unit_test(small_transactions_have_no_ceiling_and_large_ones_do),
        cmocka_unit_test(an_interrupted_trial_counts_only_when_there_is_no_other),
        cmocka_unit_test(with_no_trial_nothing_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
