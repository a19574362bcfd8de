/* The wire's cursors. .ci/checks.d/cross-endian also runs this on a big-endian, 32-bit machine. */
#include "unit.h"

#include "base/bytes.h"

static const uint8_t wire[] = { 0x80, 2, 3, 4, 0xf1, 0xf2, 0xf3, 0xf4, 0x85, 6, 7, 8 };

TEST(numbers_go_most_significant_byte_first)
{
    uint8_t written[sizeof wire];
    struct writer writer = { .at = written, .left = sizeof written };
    write_be32(&writer, UINT32_C(0x80020304));
    write_be64(&writer, UINT64_C(0xf1f2f3f485060708));
    assert_false(writer.failed);
    assert_memory_equal(written, wire, sizeof wire);

    struct reader reader = { .at = wire, .left = sizeof wire };
    assert_int_equal(read_be32(&reader), UINT32_C(0x80020304));
    assert_int_equal(read_be64(&reader), UINT64_C(0xf1f2f3f485060708));
    assert_false(reader.failed);
}

TEST(running_off_the_end_sticks)
{
    struct reader reader = { .at = wire, .left = 3 };
    assert_int_equal(read_be32(&reader), 0);
    assert_true(reader.failed);
    uint8_t first = 1;
    read_bytes(&reader, &first, 1);
    assert_int_equal(first, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_go_most_significant_byte_first),
        cmocka_unit_test(running_off_the_end_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
