/* netperf's command line, its formulas, and rows as Debian's netperf 2.7.0 printed them. */
#include "unit.h"

#include <stdlib.h>

#include "base/text.h"
#include "cmd/netperf/selectors.h"
#include "cmd/netperf/tables.h"

static struct netperf_options options;
static struct figures figures;
static struct error err;
static char notes[2000];
static char printed[4000];

static enum netperf_parse parse(const char *line)
{
    static char copy[400];
    static char *items[50];
    struct args args = { .program = "netperf", .items = items, .err = &err };
    TEXT_COPY(copy, line);
    for (char *arg = strtok(copy, " "); arg; arg = strtok(NULL, " "))
        items[args.count++] = arg;
    notes[0] = '\0';
    args.notes = fmemopen(notes, sizeof notes, "w");
    const enum netperf_parse outcome = netperf_parse(&args, &options);
    assert_int_equal(fclose(args.notes), 0);
    return outcome;
}

static const struct spec *spec_of(const char *line)
{
    if (parse(line) != PARSED)
        fail_msg("%s: %s", line, err.text);
    return &options.spec;
}

TEST(numbers_are_as_lenient_as_stock)
{
    assert_int_equal(spec_of("-l 10s")->duration_ns, 10 * NS_PER_S);
    assert_int_equal(spec_of("-l 1m0s")->duration_ns, 60 * NS_PER_S);
    assert_int_equal(spec_of("-l 1h2m3s")->duration_ns, 3723 * NS_PER_S);
    assert_int_equal(spec_of("-l -5m")->count, 5000000);
    assert_int_equal(spec_of("-l -10G")->count, 10 * GIB);
    assert_int_equal(spec_of("-- -G 1460b")->ends[END_CLIENT].mss_bytes.value, 1460);
    assert_false(spec_of("-- -m 0")->ends[END_CLIENT].send_bytes.known);
    assert_int_equal(spec_of("-b 10G")->ends[END_CLIENT].burst_calls, 0);
    assert_int_equal(spec_of("-b 2 -w 500us")->ends[END_CLIENT].burst_interval_ns, 500000);
    assert_string_equal(notes, "");
    assert_int_equal(spec_of("-- -m 1.5K")->ends[END_CLIENT].send_bytes.value, 1024);
    assert_contains(notes, "'1.5K' is read as 1024");
}

TEST(each_pair_follows_its_own_comma_rule)
{
    const struct end_spec *ends = spec_of("-- -m 100 -M 200 -s 300 -S ,400")->ends;
    assert_true(ends[END_CLIENT].send_bytes.value == 100 && !ends[END_SERVER].send_bytes.known);
    assert_true(ends[END_SERVER].receive_bytes.value == 200 &&
                !ends[END_CLIENT].receive_bytes.known);
    assert_int_equal(ends[END_CLIENT].receive_buffer_bytes.value, 300);
    assert_false(ends[END_SERVER].send_buffer_bytes.known);
    spec_of("-i 50,1 -I 95,");
    assert_true(options.confidence.max_iterations == 30 && options.confidence.min_iterations == 3);
    assert_near(options.confidence.width_percent, 5, 0);
    spec_of("-I 95");
    assert_near(options.confidence.width_percent, 95, 0);
    assert_int_equal(options.confidence.max_iterations, 10);
}

TEST(sizes_imply_the_direction_of_omni)
{
    assert_int_equal(spec_of("-t omni -- -m 64K")->direction, DIRECTION_FORWARD);
    assert_int_equal(spec_of("-t omni -- -m ,64K")->direction, DIRECTION_REVERSE);
    assert_int_equal(spec_of("-t omni -- -r 64K")->response_bytes, 65536);
    assert_int_equal(spec_of("-t omni -- -d send|recv")->pattern, PATTERN_RR);
    assert_int_equal(spec_of("-t omni -- -d CRR")->pattern, PATTERN_STREAM);
    assert_int_equal(spec_of("-t omni -- -c")->pattern, PATTERN_CONNECT);
}

TEST(typographic_dashes_are_read_with_a_note)
{
    const struct spec *spec = spec_of("–t TCP_RR −l –9 — –r 1000,2000");
    assert_true(spec->count == 9 && spec->request_bytes == 1000 && spec->response_bytes == 2000);
    assert_contains(notes, "reading '—' as '--'");
}

TEST(bad_values_are_refused_with_the_value)
{
    static const char *const cases[][2] = {
        { "-l abc", "'abc' is not a number" },
        { "-l 0.5", "not a whole number" },
        { "-l 2000000000", "longer than the limit" },
        { "-- -m -1", "'-1' is outside the range 0 to" },
        { "-- -m 99999999999", "'99999999999' is outside the range" },
        { "-- -m 99999999999999999999999G", "outside the range" },
        { "-t UDP_STREAM -- -m 70000", "message size" },
        { "-t TCP_RR -- -r 0,0", "at least 1 byte" },
        { "-f z", "'z' is none of the units" },
        { "-p 70000", "0 to 65535" },
        { "-H", "requires an argument" },
        { "-Q", "invalid option -- 'Q'" },
        { "-F a,b", "file on the server" },
        { "-t omni -- -T dccp", "'dccp' is not supported" },
        { "-- -H 10.0.0.0/8", "random addresses" },
        { "-t SCTP_STREAM_MANY", "'SCTP_STREAM_MANY' is not supported" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_not_equal(parse(cases[i][0]), PARSED);
        assert_contains(err.text, cases[i][1]);
    }
}

TEST(selectors_are_read_as_people_save_them)
{
    static struct output_selection selection;
    assert_int_equal(selection_parse("all", &selection, &err), 0);
    assert_int_equal(selection.block_ends[3], 173);
    assert_int_equal(
        selection_parse(
            "\xef\xbb\xbfthroughput, \"Elapsed Time (sec)\" \r\n\r\nP50_lATENCY uuid\r\n",
            &selection, &err),
        0);
    assert_true(selection.block_count == 2 && selection.block_ends[1] == 4);
    assert_string_equal(selection.items[1]->name, "ELAPSED_TIME");
    assert_int_equal(selection_parse("protocol,througput", &selection, &err), -1);
    assert_contains(err.text, "did you mean THROUGHPUT?");
}

/* Both machines have two cores, of which the client uses a half and the server a quarter. */
static struct trial trial_of(uint64_t elapsed_ns, struct totals near, struct totals far)
{
    struct trial trial = { .ends = { { .totals = near }, { .totals = far } } };
    for (size_t end = 0; end < END_COUNT; end++) {
        trial.ends[end].elapsed_ns = elapsed_ns;
        trial.ends[end].socket_start.send_buffer_bytes = known_u64(16384);
        trial.ends[end].socket_start.receive_buffer_bytes = known_u64(131072);
        trial.ends[end].cpu.cores = known_u64(2);
        trial.ends[end].cpu.busy_share = known_f64(end == END_CLIENT ? 0.5 : 0.25);
    }
    return trial;
}

static const char *render(const char *line, struct trial *trials, size_t count)
{
    const struct result result = { .spec = *spec_of(line), .trials = trials, .trial_count = count };
    figures_derive(&options, &result, &figures);
    FILE *to = fmemopen(printed, sizeof printed, "w");
    print_classic(to, &options, &figures);
    assert_int_equal(fclose(to), 0);
    return printed;
}

TEST(rows_match_stock_to_the_space)
{
    const struct totals nine = { .sent_bytes = 9, .received_bytes = 9, .transactions = 9 };
    struct trial trial = trial_of(409000, nine, nine);
    assert_string_equal(render("-P0 -t TCP_RR -v2", &trial, 1),
                        "16384  131072 1        1       0.00     22004.89   \n16384  131072\n"
                        "Alignment      Offset         RoundTrip  Trans    Throughput\n"
                        "Local  Remote  Local  Remote  Latency    Rate     10^6bits/s\n"
                        "Send   Recv    Send   Recv    usec/Tran  per sec  Outbound   Inbound\n"
                        "    8      0       0      0   45.444   22004.890 0.176     0.176 \n");
    trial = trial_of(482000, (struct totals){ .sent_bytes = 16384 },
                     (struct totals){ .received_bytes = 16384 });
    assert_string_equal(render("-P0 -- -m 16K", &trial, 1),
                        "131072  16384  16384    0.00      271.93   \n");
}

TEST(a_stream_is_judged_by_what_the_server_received)
{
    struct trial trial = trial_of(2 * NS_PER_S, (struct totals){ .sent_bytes = 400 * MIB },
                                  (struct totals){ .received_bytes = 100 * MIB });
    render("-t UDP_STREAM -f M -c -C", &trial, 1);
    assert_near(figures.throughput, 50, 1e-9);
    assert_near(figures.ends[END_CLIENT].send.throughput, 200, 1e-9);
    /* One core for two seconds, over 409,600 KiB. */
    assert_near(figures.ends[END_CLIENT].service_demand_us, 4.8828125, 1e-9);
    assert_near(figures.ends[END_SERVER].service_demand_us, 2.44140625, 1e-9);
}

TEST(the_confidence_width_follows_students_t)
{
    struct trial trials[3];
    for (uint64_t i = 0; i < COUNT_OF(trials); i++)
        trials[i] = trial_of(NS_PER_S, (struct totals){ .transactions = 990 + 10 * i },
                             (struct totals){ 0 });
    /* Mean 1000, deviation 10, and t = 4.303 for two degrees of freedom. */
    assert_null(strstr(render("-t TCP_RR -I 95,5", trials, 3), "WARNING"));
    assert_near(figures.width_percent, 4.968, 0.001);
    assert_contains(render("-t TCP_RR -I 95,4", trials, 3), "Throughput      : 4.968%\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_as_lenient_as_stock),
        cmocka_unit_test(each_pair_follows_its_own_comma_rule),
        cmocka_unit_test(sizes_imply_the_direction_of_omni),
        cmocka_unit_test(typographic_dashes_are_read_with_a_note),
        cmocka_unit_test(bad_values_are_refused_with_the_value),
        cmocka_unit_test(selectors_are_read_as_people_save_them),
        cmocka_unit_test(rows_match_stock_to_the_space),
        cmocka_unit_test(a_stream_is_judged_by_what_the_server_received),
        cmocka_unit_test(the_confidence_width_follows_students_t),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
