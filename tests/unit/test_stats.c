#include "base/random.h"
#include "stats/delays.h"
#include "stats/moments.h"
#include "stats/rate_search.h"
#include "stats/warm_up.h"
#include "unit.h"

TEST(t_multipliers_match_the_published_table)
{
    assert_near(student_t_multiplier(0.95, 1), 12.706, 0.0005);
    assert_near(student_t_multiplier(0.95, 2), 4.303, 0.0005);
    assert_near(student_t_multiplier(0.95, 9), 2.262, 0.0005);
    assert_near(student_t_multiplier(0.99, 4), 4.604, 0.0005);
    assert_near(student_t_multiplier(0.99, 30), 2.750, 0.0005);
    assert_near(student_t_multiplier(0.95, 1000000), 1.960, 0.0005);
}

TEST(one_trial_has_no_interval_and_three_have_students)
{
    struct moments moments = { 0 };
    moments_add(&moments, 10);
    assert_false(moments_estimate(&moments).low.known);
    moments_add(&moments, 12);
    moments_add(&moments, 14);
    const struct estimate estimate = moments_estimate(&moments);
    assert_near(estimate.mean.value, 12, 1e-9);
    assert_near(estimate.high.value, 12 + 4.303 * 2 / sqrt(3), 0.001);
    assert_near(estimate.min.value, 10, 0);
    assert_near(estimate.max.value, 14, 0);
}

TEST(histogram_quantiles_are_within_one_percent_at_every_scale)
{
    static struct histogram histogram;
    struct random random = { 7 };
    for (int round = 0; round < 300; round++) {
        const uint64_t middle_ns = 2 + random_below(&random, UINT64_C(4) << round % 38);
        memset(&histogram, 0, sizeof histogram);
        histogram_add(&histogram, 1);
        histogram_add(&histogram, middle_ns);
        histogram_add(&histogram, UINT64_C(1) << 50);
        assert_near(histogram_quantile_ns(&histogram, 0.5), (double)middle_ns,
                    0.01 * (double)middle_ns);
        assert_int_equal(histogram_quantile_ns(&histogram, 1), UINT64_C(1) << 50);
    }
}

/* Feeds a flow whose rate doubles each round trip up to a limit, and returns the end of warm-up. */
static uint64_t warm_up_length_ns(struct warm_up *warm_up, uint64_t rtt_ns, double doublings)
{
    double progress = 0;
    uint64_t at_ns = 0;
    do {
        at_ns += NS_PER_MS;
        progress += pow(2, fmin((double)at_ns / (double)rtt_ns, doublings));
    } while (!warm_up_over(warm_up, at_ns, round_u64(progress)));
    return at_ns;
}

TEST(warm_up_outlasts_slow_start_and_is_brief_on_a_lan)
{
    struct warm_up far = warm_up_begin(UNKNOWN_U64, 80 * NS_PER_MS);
    assert_in_range(warm_up_length_ns(&far, 80 * NS_PER_MS, 10), 800 * NS_PER_MS, 1500 * NS_PER_MS);
    assert_false(far.capped);
    struct warm_up near = warm_up_begin(UNKNOWN_U64, 200 * NS_PER_US);
    assert_in_range(warm_up_length_ns(&near, 200 * NS_PER_US, 10), 100 * NS_PER_MS,
                    400 * NS_PER_MS);
    struct warm_up endless = warm_up_begin(UNKNOWN_U64, 100 * NS_PER_MS);
    warm_up_length_ns(&endless, 100 * NS_PER_MS, 100);
    assert_true(endless.capped);
}

TEST(queue_growth_has_a_direction_whatever_the_clocks_say)
{
    static const uint64_t offsets_ns[] = { 0, 5000 * NS_PER_S, (uint64_t)-500 };
    for (size_t i = 0; i < COUNT_OF(offsets_ns); i++) {
        static struct delay_log log;
        memset(&log, 0, sizeof log);
        delay_log_idle(&log, (struct echo){ 1000, 1100 + offsets_ns[i], 1200 });
        delay_log_loaded(&log, (struct echo){ 5000, 5100 + offsets_ns[i], 9200 });
        const struct delays delays = delay_log_take(&log);
        assert_int_equal(delays.idle_rtt_ns.value, 200);
        assert_int_equal(delays.loaded_rtt_ns.value, 4200);
        assert_int_equal(delays.forward_growth_ns.value, 0);
        assert_int_equal(delays.reverse_growth_ns.value, 4000);
        assert_false(delay_log_take(&log).loaded_rtt_ns.known);
    }
}

struct path {
    double capacity;
    double loss_share;
    double sender_limit;
    double ceiling;
};

static double search_path(struct path path, double *highest_offer)
{
    struct rate_search search =
        rate_search_begin(path.ceiling > 0 ? known_f64(path.ceiling) : UNKNOWN_F64);
    while (!search.done) {
        const double sent = fmin(search.next, path.sender_limit);
        const double delivered = fmin(sent, path.capacity) * (1 - path.loss_share);
        *highest_offer = fmax(*highest_offer, sent);
        rate_search_add(&search, (struct rate_step){ sent, delivered, 100000 });
    }
    return fmin(search.next, path.sender_limit);
}

TEST(the_udp_search_ends_near_capacity_without_flooding)
{
    static const double losses[] = { 0, 0.01, 0.05, 0.2 };
    struct random random = { 3 };
    for (size_t round = 0; round < 400; round++) {
        const double capacity = 1e6 * pow(10, (double)random_below(&random, 4000) / 1000);
        const struct path path = { capacity, losses[round % 4], 1e12,
                                   round % 3 ? 0 : 2 * capacity };
        double highest_offer = 0;
        assert_near(search_path(path, &highest_offer) / capacity, 1, 0.02);
        assert_true(highest_offer <= 3.1 * capacity);
    }
}

TEST(the_udp_search_stops_at_the_ceiling_or_at_the_senders_limit)
{
    double highest_offer = 0;
    assert_near(search_path((struct path){ 1e9, 0, 1e12, 95e6 }, &highest_offer), 95e6, 1e6);
    assert_true(highest_offer <= 95e6);
    assert_near(search_path((struct path){ 1e12, 0, 6e10, 0 }, &highest_offer), 6e10, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_multipliers_match_the_published_table),
        cmocka_unit_test(one_trial_has_no_interval_and_three_have_students),
        cmocka_unit_test(histogram_quantiles_are_within_one_percent_at_every_scale),
        cmocka_unit_test(warm_up_outlasts_slow_start_and_is_brief_on_a_lan),
        cmocka_unit_test(queue_growth_has_a_direction_whatever_the_clocks_say),
        cmocka_unit_test(the_udp_search_ends_near_capacity_without_flooding),
        cmocka_unit_test(the_udp_search_stops_at_the_ceiling_or_at_the_senders_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
