#include "diagnose/framing.h"
#include "unit.h"

static double goodput_of_gigabit(struct framing framing)
{
    return 1000 * wire_efficiency(&framing);
}

TEST(usual_tcp_carries_1448_of_1538)
{
    assert_near(goodput_of_gigabit((struct framing){ 0 }), 941.48, 0.005);
}

TEST(family_options_tag_and_mtu_each_count)
{
    assert_near(goodput_of_gigabit((struct framing){ .family = FAMILY_IPV6 }), 928.48, 0.005);
    assert_near(goodput_of_gigabit((struct framing){ .timestamps = ANSWER_NO }), 949.28, 0.005);
    assert_near(goodput_of_gigabit((struct framing){ .vlan = true }), 939.04, 0.005);
    assert_near(goodput_of_gigabit((struct framing){ .mtu_bytes = known_u64(9000) }), 990.04,
                0.005);
    assert_near(goodput_of_gigabit((struct framing){ .payload_bytes = known_u64(524) }), 853.42,
                0.005);
}

static struct packet_cost datagram(enum family family, uint64_t bytes)
{
    return packet_cost_of(&(struct framing){
        .transport = TRANSPORT_UDP, .family = family, .payload_bytes = known_u64(bytes) });
}

TEST(a_datagram_pays_for_each_fragment)
{
    assert_int_equal(datagram(FAMILY_IPV4, 1472).wire_bytes, 1538);
    assert_int_equal(datagram(FAMILY_IPV4, 1473).wire_bytes, 1538 + 84);
    assert_int_equal(datagram(FAMILY_IPV4, 65507).frames, 45);
    assert_int_equal(datagram(FAMILY_IPV6, 1452).frames, 1);
    assert_int_equal(datagram(FAMILY_IPV6, 1453).ip_bytes, (48 + 1448) + (48 + 13));
}

TEST(the_smallest_frame_takes_84_bytes_of_the_wire)
{
    assert_int_equal(datagram(FAMILY_IPV4, 1).wire_bytes, 84);
    assert_int_equal(datagram(FAMILY_IPV4, 18).wire_bytes, 84);
    assert_int_equal(datagram(FAMILY_IPV4, 19).wire_bytes, 85);
}

TEST(absurd_sizes_still_give_a_share)
{
    const uint64_t sizes[] = { 0, 1, 40, 68, 69, 65536, UINT64_MAX };
    for (size_t i = 0; i < 4 * COUNT_OF(sizes) * COUNT_OF(sizes); i++) {
        const struct framing framing = {
            .transport = i & 1 ? TRANSPORT_UDP : TRANSPORT_TCP,
            .family = i & 2 ? FAMILY_IPV6 : FAMILY_IPV4,
            .mtu_bytes = known_u64(sizes[i / 4 % COUNT_OF(sizes)]),
            .payload_bytes = known_u64(sizes[i / 4 / COUNT_OF(sizes)]),
        };
        assert_true(wire_efficiency(&framing) > 0 && wire_efficiency(&framing) < 1);
    }
}

TEST(verdicts_change_at_a_half_and_at_nine_tenths)
{
    assert_int_equal(verdict_of(UNKNOWN_F64), VERDICT_UNKNOWN);
    assert_int_equal(verdict_of(known_f64(0.499)), VERDICT_RED_FLAG);
    assert_int_equal(verdict_of(known_f64(0.5)), VERDICT_DEGRADED);
    assert_int_equal(verdict_of(known_f64(0.899)), VERDICT_DEGRADED);
    assert_int_equal(verdict_of(known_f64(0.9)), VERDICT_HEALTHY);
    assert_int_equal(verdict_of(known_f64(1538.0 / 1514)), VERDICT_HEALTHY);
    assert_int_equal(verdict_of(known_f64(1.05)), VERDICT_IMPLAUSIBLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_tcp_carries_1448_of_1538),
        cmocka_unit_test(family_options_tag_and_mtu_each_count),
        cmocka_unit_test(a_datagram_pays_for_each_fragment),
        cmocka_unit_test(the_smallest_frame_takes_84_bytes_of_the_wire),
        cmocka_unit_test(absurd_sizes_still_give_a_share),
        cmocka_unit_test(verdicts_change_at_a_half_and_at_nine_tenths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
