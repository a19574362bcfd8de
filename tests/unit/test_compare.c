#include "base/list.h"
#include "base/random.h"
#include "base/text.h"
#include "compare/compare.h"
#include "compare/ratio.h"
#include "unit.h"

static struct moments moments_of(const double *values, size_t count)
{
    struct moments moments = { 0 };

    for (size_t i = 0; i < count; i++)
        moments_add(&moments, values[i]);
    return moments;
}

static struct estimate welch(const double *a, size_t a_count, const double *b, size_t b_count)
{
    const struct moments first = moments_of(a, a_count);
    const struct moments second = moments_of(b, b_count);
    return ratio_welch(&first, &second);
}

static enum conclusion conclude(struct estimate ratio)
{
    return conclusion_of(&ratio);
}

TEST(the_interval_matches_a_hand_calculation)
{
    /* Each mean has a relative error of 1% / sqrt(3), and t(4) is 2.776. */
    const struct estimate ratio =
        welch((double[]){ 99, 100, 101 }, 3, (double[]){ 198, 200, 202 }, 3);

    assert_near(ratio.mean.value, 2, 1e-12);
    assert_near(ratio.high.value, 2 * exp(2.776 * 0.01 * sqrt(2.0 / 3)), 1e-4);
    assert_near(ratio.low.value * ratio.high.value, 4, 1e-9);
}

TEST(conclusions_follow_the_interval)
{
    static const struct {
        double low, high;
        enum conclusion conclusion;
    } cases[] = {
        { 0.985, 1.015, CONCLUSION_EQUIVALENT }, { 1.005, 1.015, CONCLUSION_EQUIVALENT },
        { 1.005, 1.03, CONCLUSION_B_FASTER },    { 0.5, 0.999, CONCLUSION_A_FASTER },
        { 0.99, 1.03, CONCLUSION_INCONCLUSIVE },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(conclude((struct estimate){ .low = known_f64(cases[i].low),
                                                     .high = known_f64(cases[i].high) }),
                         cases[i].conclusion);
    assert_int_equal(conclude(welch((double[]){ 1 }, 1, (double[]){ 100, 100 }, 2)),
                     CONCLUSION_INCONCLUSIVE);
    assert_false(welch((double[]){ 0, 0 }, 2, (double[]){ 1, 1 }, 2).mean.known);
}

TEST(pairing_sees_through_drift)
{
    const double a[] = { 100, 140, 80, 120 };
    const double b[] = { 105, 147.5, 84, 125.5 };

    assert_int_equal(conclude(ratio_paired(a, b, 4)), CONCLUSION_B_FASTER);
    assert_int_equal(conclude(welch(a, 4, b, 4)), CONCLUSION_INCONCLUSIVE);
}

static double normal(struct random *random)
{
    const double u = (double)(random_below(random, UINT32_MAX) + 1) / UINT32_MAX;
    const double v = (double)random_below(random, UINT32_MAX) / UINT32_MAX;
    return sqrt(-2 * log(u)) * cos(2 * M_PI * v);
}

struct scenario {
    size_t a_trials, b_trials;
    double a_noise, b_noise;
    bool paired;
};

enum { SIMULATIONS = 10000 };

static double share_called_different(const struct scenario *s, double true_ratio)
{
    struct random random = { 2006 };
    double a[30];
    double b[30];
    int different = 0;

    for (int run = 0; run < SIMULATIONS; run++) {
        for (size_t i = 0; i < max_u64(s->a_trials, s->b_trials); i++) {
            const double drift = s->paired ? 1 + 0.1 * normal(&random) : 1;
            a[i] = drift * (1 + s->a_noise * normal(&random));
            b[i] = drift * (1 + s->b_noise * normal(&random)) * true_ratio;
        }
        const enum conclusion conclusion = conclude(
            s->paired ? ratio_paired(a, b, s->a_trials) : welch(a, s->a_trials, b, s->b_trials));
        different += conclusion == CONCLUSION_A_FASTER || conclusion == CONCLUSION_B_FASTER;
    }
    return (double)different / SIMULATIONS;
}

TEST(equal_systems_are_called_different_in_at_most_one_case_in_twenty)
{
    static const struct scenario scenarios[] = {
        { 2, 2, 0.05, 0.05, false },   { 3, 3, 0.01, 0.1, false }, { 5, 5, 0.002, 0.002, false },
        { 5, 5, 0.1, 0.1, false },     { 2, 20, 0.1, 0.1, false }, { 3, 30, 0.1, 0.02, false },
        { 20, 20, 0.05, 0.05, false }, { 2, 2, 0.05, 0.05, true }, { 8, 8, 0.005, 0.005, true },
        { 8, 8, 0.1, 0.1, true },
    };
    /* A true rate of exactly 5% comes out above this once in a thousand simulations. */
    const double limit = 0.05 + 3.1 * sqrt(0.05 * 0.95 / SIMULATIONS);
    double total = 0;

    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        const double share = share_called_different(&scenarios[i], 1);
        print_message("scenario %zu: %.2f%%\n", i, 100 * share);
        assert_true(share <= limit);
        total += share;
    }
    const size_t count = COUNT_OF(scenarios);
    assert_true(total / (double)count <= 0.05);
}

TEST(a_real_difference_is_found)
{
    assert_true(share_called_different(&(struct scenario){ 8, 8, 0.03, 0.03, true }, 1.1) > 0.99);
    assert_true(share_called_different(&(struct scenario){ 5, 5, 0.03, 0.03, false }, 1.1) > 0.95);
}

/* Three trials within 1% of `rate`; a rate of 0 is a point that failed. */
static void add_point(struct sweep *sweep, const char *value, struct opt_f64 number, double rate)
{
    struct sweep_point *point = LIST_GROW(sweep->points, sweep->point_count);
    struct setting *setting = LIST_GROW(point->settings, point->setting_count);

    *setting = (struct setting){ .key = "buffer", .number = number };
    TEXT_COPY(setting->value, value);
    TEXT_COPY(point->label, value);
    point->result.spec = spec_default();
    if (rate == 0)
        TEXT_COPY(point->result.error, "refused");
    for (int i = -1; rate > 0 && i <= 1; i++) {
        struct trial *trial = LIST_GROW(point->result.trials, point->result.trial_count);
        trial->ends[END_SERVER].elapsed_ns = NS_PER_S;
        trial->ends[END_SERVER].totals.received_bytes = round_u64(rate * (1 + 0.01 * i) / 8);
    }
    const struct moments moments = result_moments(&point->result);
    point->result.summary.bits_per_second = moments_estimate(&moments);
}

TEST(the_knee_is_the_least_value_near_the_best)
{
    struct sweep sweep = { 0 };

    add_point(&sweep, "4M", known_f64(4096), 940e6);
    add_point(&sweep, "64K", known_f64(64), 80e6);
    add_point(&sweep, "1M", known_f64(1024), 935e6);
    add_point(&sweep, "2G", known_f64(2097152), 0);
    add_point(&sweep, "256K", known_f64(256), 320e6);
    assert_int_equal(sweep_conclude(&sweep), 0);
    assert_int_equal(sweep.best.value, 0);
    assert_int_equal(sweep.knee.value, 2);
    assert_true(sweep.points[2].ties_best);
    assert_false(sweep.points[4].ties_best);
    assert_false(sweep.points[3].share_of_best.known);
    record_free(&sweep_record, &sweep);
}

TEST(names_have_no_knee_and_failures_no_best)
{
    struct sweep sweep = { 0 };

    add_point(&sweep, "vegas", UNKNOWN_F64, 0);
    assert_int_equal(sweep_conclude(&sweep), -1);
    assert_string_equal(sweep.error, "refused");
    add_point(&sweep, "reno", UNKNOWN_F64, 1e6);
    add_point(&sweep, "bbr", UNKNOWN_F64, 2e6);
    assert_int_equal(sweep_conclude(&sweep), 0);
    assert_int_equal(sweep.best.value, 2);
    assert_false(sweep.knee.known);
    record_free(&sweep_record, &sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_matches_a_hand_calculation),
        cmocka_unit_test(conclusions_follow_the_interval),
        cmocka_unit_test(pairing_sees_through_drift),
        cmocka_unit_test(equal_systems_are_called_different_in_at_most_one_case_in_twenty),
        cmocka_unit_test(a_real_difference_is_found),
        cmocka_unit_test(the_knee_is_the_least_value_near_the_best),
        cmocka_unit_test(names_have_no_knee_and_failures_no_best),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
