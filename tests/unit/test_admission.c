#include "proto/key.h"
#include "proto/native/opening.h"
#include "proto/netperf/codec.h"
#include "proto/slots.h"
#include "server/access.h"
#include "unit.h"

static bool allows(const struct access *access, const char *host)
{
    struct address_list found;
    struct error err;
    assert_int_equal(address_resolve(host, 1, FAMILY_ANY, &found, &err), 0);
    return access_allows(access, &found.items[0]);
}

TEST(listed_blocks_alone_are_let_in)
{
    static struct access access;
    struct error err;
    assert_int_equal(access_add(&access, "192.0.2.64/26, 2001:db8::/33,198.51.100.7", &err), 0);
    assert_true(allows(&access, "192.0.2.127"));
    assert_true(allows(&access, "::ffff:192.0.2.64"));
    assert_true(allows(&access, "2001:db8:7fff::1"));
    assert_true(allows(&access, "198.51.100.7"));
    assert_false(allows(&access, "192.0.2.128"));
    assert_false(allows(&access, "2001:db8:8000::1"));
    assert_false(allows(&access, "127.0.0.1"));
    assert_int_equal(access_add(&access, "10.0.0.0/33", &err), -1);
    assert_int_equal(access_add(&access, "10.0/8", &err), -1);
}

TEST(with_no_list_loopback_and_private_peers_are_let_in)
{
    static const struct access access;
    assert_true(allows(&access, "::1"));
    assert_true(allows(&access, "172.31.255.1"));
    assert_true(allows(&access, "fd00::1"));
    assert_false(allows(&access, "240.0.0.1"));
}

TEST(a_proof_fits_one_key_one_challenge_and_one_role)
{
    const struct shared_key key = { .bytes = { 1 }, .set = true };
    const struct shared_key other = { .bytes = { 2 }, .set = true };
    struct challenge challenge = { .nonces = { { 3 }, { 4 } } };
    uint8_t proof[PROOF_BYTES];
    key_prove(&key, &challenge, END_CLIENT, proof);
    assert_true(key_verify(&key, &challenge, END_CLIENT, proof));
    assert_false(key_verify(&key, &challenge, END_SERVER, proof));
    assert_false(key_verify(&other, &challenge, END_CLIENT, proof));
    challenge.nonces[END_SERVER][NONCE_BYTES - 1] ^= 1;
    assert_false(key_verify(&key, &challenge, END_CLIENT, proof));
}

TEST(slots_share_out_memory_and_count_overlaps)
{
    struct error err;
    struct slots *const slots = slots_open(3, &err);
    assert_true(slots_begin_test(slots, 0, 6 * MIB, 10 * MIB));
    assert_false(slots_begin_test(slots, 1, 6 * MIB, 10 * MIB));
    assert_true(slots_begin_test(slots, 2, MIB, 10 * MIB));
    assert_int_equal(slots_end_test(slots, 2), 1);
    assert_int_equal(slots_end_test(slots, 0), 1);
    assert_true(slots_begin_test(slots, 1, 6 * MIB, 10 * MIB));
    assert_int_equal(slots_end_test(slots, 1), 0);
    slots_close(slots);
}

/* Feeds the bytes one at a time, and checks that none is asked for beyond them. */
static const struct protocol *recognise(const uint8_t *bytes, size_t length,
                                        struct recognition *found)
{
    struct opening opening = { 0 };
    for (; opening.length < length; opening.length++) {
        assert_non_null(protocol_recognise(&opening, false, found));
        assert_int_equal(found->match, MATCH_PARTIAL);
        assert_in_range(found->wanted_bytes, opening.length + 1, length);
        assert_null(protocol_recognise(&opening, true, found));
        opening.bytes[opening.length] = bytes[opening.length];
    }
    const struct protocol *const protocol = protocol_recognise(&opening, false, found);
    assert_int_equal(found->match, MATCH_WHOLE);
    return protocol;
}

TEST(each_opening_is_recognised_without_reading_past_it)
{
    struct recognition found;
    uint8_t bytes[OPENING_BYTES];
    hello_encode(&(struct hello){ .version = PROTOCOL_VERSION }, bytes);
    assert_true(recognise(bytes, OPENING_BYTES, &found) == &native_protocol);
    assert_true(found.starts_session && !found.has_token);

    const struct ticket ticket = { .session = { { 1, 2, 3 } } };
    ticket_encode(&ticket, bytes);
    assert_true(recognise(bytes, TICKET_BYTES, &found) == &native_protocol);
    assert_true(!found.starts_session && found.has_token);
    assert_memory_equal(&found.token, &ticket.session, sizeof found.token);

    const struct netperf_message query = netperf_encode_query(NETPERF_SYSINFO);
    assert_true(recognise(query.bytes, sizeof query.bytes, &found) == &netperf_protocol);
    assert_true(found.starts_session && !found.has_token);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listed_blocks_alone_are_let_in),
        cmocka_unit_test(with_no_list_loopback_and_private_peers_are_let_in),
        cmocka_unit_test(a_proof_fits_one_key_one_challenge_and_one_role),
        cmocka_unit_test(slots_share_out_memory_and_count_overlaps),
        cmocka_unit_test(each_opening_is_recognised_without_reading_past_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
