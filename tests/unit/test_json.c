#include <stdlib.h>

#include "base/list.h"
#include "proto/native/message.h"
#include "proto/native/opening.h"
#include "unit.h"
#include "json/json.h"

static char *written(const struct document *document)
{
    char *text = NULL;
    size_t length = 0;
    struct error err;
    FILE *const out = open_memstream(&text, &length);
    assert_int_equal(document_write_json(out, document, &err), 0);
    fclose(out);
    return text;
}

static void expect_refusal(const char *text, const char *reason)
{
    struct document document;
    struct error err;
    assert_int_equal(document_parse_json(text, strlen(text), &document, &err), -1);
    assert_contains(err.text, reason);
    document_free(&document);
}

TEST(a_result_comes_back_exactly_and_unknown_stays_apart_from_zero)
{
    struct document first;
    document_init(&first, KIND_TEST);
    struct trial *const trial = LIST_GROW(first.as.test.trials, first.as.test.trial_count);
    struct observation *const client = &trial->ends[END_CLIENT];
    client->totals.sent_bytes = (UINT64_C(1) << 53) + 1;
    client->tcp.retransmitted_segments = known_u64(0);
    client->latency = calloc(1, sizeof *client->latency);
    histogram_add(client->latency, 12345);
    first.as.test.summary.share = known_f64(1.0 / 3);

    char *const text = written(&first);
    struct document second;
    struct error err;
    assert_int_equal(document_parse_json(text, strlen(text), &second, &err), 0);
    const struct observation *const loaded = &second.as.test.trials[0].ends[END_CLIENT];
    assert_int_equal(loaded->totals.sent_bytes, client->totals.sent_bytes);
    assert_true(loaded->tcp.retransmitted_segments.known);
    assert_false(loaded->tcp.rtt_ns.known);
    assert_memory_equal(loaded->latency, client->latency, sizeof *client->latency);
    assert_near(second.as.test.summary.share.value, 1.0 / 3, 0);
    free(text);
    document_free(&first);
    document_free(&second);
}

TEST(a_bad_file_is_refused_with_the_place_and_the_cause)
{
    expect_refusal("", "empty");
    expect_refusal("{\"start\": {}}", "netproof check");
    expect_refusal("{\"schema\": 2, \"kind\": \"test\"}", "schema 2");
    expect_refusal("{\"schema\": 1, \"kind\": \"test\"", "line 1");
    expect_refusal("{\"schema\": 1, \"kind\": \"test\", \"spec\": {\"streams\": -1}}",
                   "spec: streams");
}

TEST(tiny_items_cannot_claim_gigabytes)
{
    json_t *const trials = json_array();
    for (int i = 0; i < 100000; i++)
        json_array_append_new(trials, json_object());
    json_t *const json = json_pack("{si ss so}", "schema", 1, "kind", "test", "trials", trials);
    char *const text = json_dumps(json, JSON_COMPACT);
    expect_refusal(text, "too many items");
    free(text);
    json_decref(json);
}

TEST(a_later_versions_messages_and_keys_are_passed_over)
{
    struct message message;
    struct error err;
    json_t *json = json_pack("{ss}", "type", "novelty");
    assert_int_equal(message_from_json(json, &message, &err), 0);
    assert_int_equal(message.type, MESSAGE_UNKNOWN);
    json_decref(json);
    json = json_pack("{ss ss si}", "type", "failure", "reason", "a\033b", "novelty", 1);
    assert_int_equal(message_from_json(json, &message, &err), 0);
    assert_string_equal(message.reason, "a?b");
    json_decref(json);
}

/* Released peers depend on these bytes. */
TEST(the_openings_keep_their_layout)
{
    uint8_t bytes[OPENING_BYTES];
    hello_encode(&(struct hello){ .version = 1, .nonce = { 9 } }, bytes);
    assert_memory_equal(bytes, "NPEX\xff\xff\xff\xffnetproof, hello.\0\0\0\1\x09", 29);
    struct welcome welcome = { .refusal = 16, .version = 1, .wants_key = true, .reason = "no" };
    assert_int_equal(welcome_decode(bytes, &(struct welcome){ 0 }), REPLIER_OTHER);
    welcome_encode(&welcome, bytes);
    assert_memory_equal(bytes, "NPEX\0\0\0\x10netproof welcome\0\0\0\1\0\0\0\1", 32);
    assert_string_equal((const char *)bytes + 68, "no");
    ticket_encode(
        &(struct ticket){ .session.bytes = "abcdefghijk", .trial = 0x01020304, .flow = 0x506 },
        bytes);
    assert_memory_equal(bytes, "NPDATAabcdefghijk\0\1\2\3\4\5\6", TICKET_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_comes_back_exactly_and_unknown_stays_apart_from_zero),
        cmocka_unit_test(a_bad_file_is_refused_with_the_place_and_the_cause),
        cmocka_unit_test(tiny_items_cannot_claim_gigabytes),
        cmocka_unit_test(a_later_versions_messages_and_keys_are_passed_over),
        cmocka_unit_test(the_openings_keep_their_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
