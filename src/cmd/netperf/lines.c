/* What surrounds a result in every output style: the banner, interim results and the histogram. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "cmd/netperf/tables.h"

/* netperf's buffer for a numeric address is the size of a pointer. */
enum { SHOWN_ADDRESS_LENGTH = 7, DECADES = 8, CELLS = 10 };

static void print_endpoint(FILE *to, const struct netperf_options *options,
                           const struct result *result, enum end end)
{
    const struct host *host = &result->hosts[end];
    (void)fprintf(to, " %s %s (%s) port %" PRIu64 " %s", end == END_CLIENT ? "from" : "to",
                  host->name, strlen(host->address) <= SHOWN_ADDRESS_LENGTH ? host->address : "",
                  options->data[end].port, family_constant_name(result->family));
}

void print_banner(FILE *to, const struct netperf_options *options, const struct result *result)
{
    const struct netperf_confidence *goal = &options->confidence;
    const struct spec *spec = &options->spec;
    const struct end_spec *near = &spec->ends[END_CLIENT];
    if (options->test->title)
        (void)fprintf(to, "%s TEST", options->test->title);
    else
        (void)fprintf(to, "OMNI %s TEST", direction_label(spec));
    if (transport_is_local(spec->transport)) {
        (void)fputc('\n', to);
        return;
    }
    print_endpoint(to, options, result, END_CLIENT);
    print_endpoint(to, options, result, END_SERVER);
    if (goal->wanted)
        (void)fprintf(to, " : +/-%.3f%% @ %2" PRIu64 "%% conf. %s", goal->width_percent / 2,
                      goal->level_percent, goal->result_only ? " on result only" : "");
    (void)fprintf(to, "%s%s%s : demo", near->no_delay ? " : nodelay" : "",
                  near->discard ? " : copy avoidance" : "",
                  options->no_control ? " : no control" : "");
    if (options->test->table == TABLE_RR)
        (void)fprintf(to, " : first burst %" PRIu64, spec->extra_in_flight);
    (void)fputs(near->cpu.known || spec->ends[END_SERVER].cpu.known ? " : cpu bind\n" : "\n", to);
}

void print_interim(FILE *to, const struct netperf_options *options, const struct interim *interim)
{
    const char *unit = unit_per_second(options->unit);
    const uint64_t index = interim->index;
    if (options->style == STYLE_KEYS)
        (void)fprintf(to,
                      "NETPERF_INTERIM_RESULT[%" PRIu64 "]=%.2f\nNETPERF_UNITS[%" PRIu64 "]=%s\n"
                      "NETPERF_INTERVAL[%" PRIu64 "]=%.3f\nNETPERF_ENDING[%" PRIu64 "]=%.3f\n",
                      index, interim->rate, index, unit, index, interim->seconds, index,
                      interim->unix_seconds);
    else if (options->style == STYLE_CSV)
        (void)fprintf(to, "%7.2f,%s,%.3f,%.3f\n", interim->rate, unit, interim->seconds,
                      interim->unix_seconds);
    else
        (void)fprintf(to, "Interim result: %7.2f %s over %.3f seconds ending at %.3f\n",
                      interim->rate, unit, interim->seconds, interim->unix_seconds);
}

/* Returns how many were too long for any cell. */
static uint64_t sort_into_cells(const struct histogram *times, uint64_t cells[DECADES][CELLS])
{
    uint64_t beyond = 0;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        uint64_t cell = histogram_bucket_floor_ns(bucket) / NS_PER_US;
        size_t decade = 0;
        for (; cell >= CELLS; cell /= CELLS)
            decade++;
        *(decade < DECADES ? &cells[decade][cell] : &beyond) += times->buckets[bucket];
    }
    return beyond;
}

void print_histogram(FILE *to, const struct netperf_options *options, const struct histogram *times)
{
    static const char *const labels[DECADES] = { "UNIT_USEC", "TEN_USEC", "HUNDRED_USEC",
                                                 "UNIT_MSEC", "TEN_MSEC", "HUNDRED_MSEC",
                                                 "UNIT_SEC",  "TEN_SEC" };
    uint64_t cells[DECADES][CELLS] = { { 0 } };
    const uint64_t beyond = sort_into_cells(times, cells);
    const struct spec *spec = &options->spec;
    const char *what = "request/response times";
    if (spec->pattern == PATTERN_STREAM)
        what = spec->direction == DIRECTION_REVERSE ? "time spent in recv() call."
                                                    : "time spent in send() call.";
    const bool gap = options->style == STYLE_CLASSIC && options->test->table == TABLE_STREAM;
    (void)fprintf(to, "%s\nHistogram of %s\n", gap ? "\n" : "", what);
    for (size_t decade = 0; decade < DECADES; decade++) {
        (void)fprintf(to, "%-14s", labels[decade]);
        for (size_t cell = 0; cell < CELLS; cell++)
            (void)fprintf(to, ": %4" PRIu64, cells[decade][cell]);
        (void)fputc('\n', to);
    }
    (void)fprintf(to, ">100_SECS: %" PRIu64 "\nHIST_TOTAL:      %" PRIu64 "\n", beyond,
                  times->count);
}
