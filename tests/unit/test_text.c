#include <jansson.h>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "base/typo.h"
#include "unit.h"

TEST(what_could_steer_a_terminal_becomes_a_question_mark)
{
    char text[32];
    TEXT_COPY(text, "a\033[2J\r\n\xc2\x9b\xff\xe2\x80\xa8\u00e9");
    assert_string_equal(text, "a?[2J?????\u00e9");
}

TEST(any_bytes_cut_anywhere_stay_valid_text)
{
    struct random random = { 1 };
    for (int round = 0; round < 5000; round++) {
        char from[24] = "";
        char to[16];
        random_fill(&random, from, sizeof from - 1);
        const size_t size = 1 + (size_t)random_below(&random, sizeof to);
        text_copy(to, size, round % 2 ? from : "\u00e9\u20ac\u00e9\u20ac\u00e9\u20ac");
        assert_true(strlen(to) < size);
        json_t *const string = json_string(to);
        assert_non_null(string);
        json_decref(string);
    }
}

TEST(an_error_can_be_built_from_its_own_text)
{
    struct error err;
    error_set(&err, "inner");
    err.code = 7;
    assert_int_equal(error_prefix(&err, "about %s", err.text), -1);
    assert_string_equal(err.text, "about inner: inner");
    assert_int_equal(err.code, 7);
}

static const char *suggest(const char *typed)
{
    struct suggestion best = { .typed = typed };
    suggestion_consider(&best, "streams");
    suggestion_consider(&best, "reverse");
    suggestion_consider(&best, "message-size");
    return best.name;
}

TEST(only_a_near_name_is_suggested)
{
    assert_string_equal(suggest("straems"), "streams");
    assert_string_equal(suggest("Revers"), "reverse");
    assert_string_equal(suggest("message"), "message-size");
    assert_null(suggest("colour"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_could_steer_a_terminal_becomes_a_question_mark),
        cmocka_unit_test(any_bytes_cut_anywhere_stay_valid_text),
        cmocka_unit_test(an_error_can_be_built_from_its_own_text),
        cmocka_unit_test(only_a_near_name_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
