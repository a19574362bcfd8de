/* The evidence that stands beside every figure. */
#include <string.h>

#include "report/describe.h"

/* One fact in the making. */
struct fact_line {
    const struct report_page *page;
    const struct result *result;
    const struct summary *summary;
    struct sentence text;
};

static void say(struct fact_line *facts, struct phrase item)
{
    sentence_join(&facts->text, ", ", item.text);
}

/* Says the value between two pieces of text, if it is known. */
static void say_known(struct fact_line *facts, const char *before,
                      struct phrase (*format)(uint64_t), struct opt_u64 value, const char *after)
{
    if (value.known)
        say(facts, phrase_of("%s%s%s", before, format(value.value).text, after));
}

static struct phrase rate_of(const struct fact_line *facts, double bits_per_second)
{
    return amount_in(rate_unit(facts->page->unit, bits_per_second), bits_per_second);
}

static void tell_interval(struct fact_line *facts)
{
    const struct estimate *estimate = result_headline(facts->result);
    const struct display_unit unit =
        headline_unit(facts->page, facts->result->spec.pattern, estimate->mean.value);
    if (estimate->low.known && estimate->high.known)
        say(facts, phrase_of("%s %s", interval_in(unit, estimate).text, unit.name));
}

static void tell_ceiling(struct fact_line *facts)
{
    static const char *const sources[] = {
        [CEILING_UNKNOWN] = "",
        [CEILING_STATED] = " as stated",
        [CEILING_INTERFACE] = " from the interface speed",
        [CEILING_SHAPER] = " set by a shaper",
        [CEILING_ESTIMATED] = " estimated from the path",
    };
    const struct ceiling *ceiling = &facts->summary->ceiling;
    if (!ceiling->goodput_bits_per_second.known)
        return;
    facts->text =
        sentence_of("%s of payload%s", rate_of(facts, ceiling->goodput_bits_per_second.value).text,
                    facts->result->spec.direction == DIRECTION_BOTH ? " both ways together" : "");
    if (ceiling->link_bits_per_second.known)
        TEXT_APPEND(facts->text.text, " on %s,",
                    format_rate(ceiling->link_bits_per_second.value).text);
    TEXT_APPEND(facts->text.text, "%s", sources[ceiling->source]);
}

static void tell_latency(struct fact_line *facts)
{
    const struct latency *latency = &facts->summary->latency;
    say_known(facts, "min ", format_duration, latency->min_ns, "");
    say_known(facts, "mean ", format_duration, latency->mean_ns, "");
    say_known(facts, "p50 ", format_duration, latency->p50_ns, "");
    say_known(facts, "p90 ", format_duration, latency->p90_ns, "");
}

static void tell_tail(struct fact_line *facts)
{
    const struct latency *latency = &facts->summary->latency;
    say_known(facts, "p99 ", format_duration, latency->p99_ns, "");
    say_known(facts, "p99.9 ", format_duration, latency->p99_9_ns, "");
    say_known(facts, "p99.99 ", format_duration, latency->p99_99_ns, "");
    say_known(facts, "max ", format_duration, latency->max_ns, "");
}

static void tell_timeouts(struct fact_line *facts)
{
    if (facts->result->spec.pattern != PATTERN_STREAM)
        say_known(facts, "", format_count, facts->summary->timeouts, "");
}

static void tell_datagrams(struct fact_line *facts)
{
    const struct datagram_summary *datagrams = &facts->summary->datagrams;
    say_known(facts, "", format_count, datagrams->sent, " sent");
    say_known(facts, "", format_count, datagrams->lost, " lost");
    say_known(facts, "", format_count, datagrams->reordered, " reordered");
    say_known(facts, "", format_count, datagrams->duplicated, " duplicated");
}

static void tell_jitter(struct fact_line *facts)
{
    say_known(facts, "", format_duration, facts->summary->datagrams.jitter_ns, "");
}

static void tell_round_trip(struct fact_line *facts)
{
    say_known(facts, "", format_duration, facts->summary->idle_rtt_ns, " idle");
    say_known(facts, "", format_duration, facts->summary->loaded_rtt_ns, " loaded");
}

static void tell_retransmissions(struct fact_line *facts)
{
    const struct opt_u64 segments = facts->summary->retransmitted_segments;
    const struct opt_f64 share = facts->summary->retransmitted_share;
    if (!segments.known)
        return;
    say(facts, segments.value > 0 ? format_plural(segments.value, "segment") : phrase_of("none"));
    if (segments.value > 0 && share.known)
        say(facts, phrase_of("%s of those sent", format_percent(share.value).text));
}

static struct phrase cpu_of(const struct cpu_summary *cpu)
{
    const struct phrase busy = phrase_of("machine %s busy", opt_percent(cpu->busy_share).text);
    if (!cpu->process_cores.known)
        return cpu->busy_share.known ? busy : phrase_of("unknown");
    return phrase_of("%s of a core%s%s", format_percent(cpu->process_cores.value).text,
                     cpu->busy_share.known ? ", " : "", cpu->busy_share.known ? busy.text : "");
}

static void tell_cpu(struct fact_line *facts, enum end end)
{
    const struct cpu_summary *cpu = &facts->summary->cpu[end];
    if (cpu->process_cores.known || cpu->busy_share.known)
        say(facts, cpu_of(cpu));
}

static void tell_client_cpu(struct fact_line *facts)
{
    tell_cpu(facts, END_CLIENT);
}

static void tell_server_cpu(struct fact_line *facts)
{
    tell_cpu(facts, END_SERVER);
}

static void tell_data_path(struct fact_line *facts)
{
    if (facts->result->trial_count == 0)
        return;
    const char *client = facts->result->trials[0].ends[END_CLIENT].engine;
    const char *server = facts->result->trials[0].ends[END_SERVER].engine;
    if (client[0] && strcmp(client, server) == 0)
        facts->text = sentence_of("%s at both ends", client);
    else if (client[0] || server[0])
        facts->text = sentence_of("client: %s; server: %s", client[0] ? client : "unknown",
                                  server[0] ? server : "unknown");
}

static void tell_server(struct fact_line *facts)
{
    if (facts->result->stock_server)
        say(facts, phrase_of("stock netserver, so its details are unknown"));
}

static void tell_request(struct fact_line *facts)
{
    const struct spec *spec = &facts->result->spec;
    const struct end_spec *client = &spec->ends[END_CLIENT];
    if (spec->pattern != PATTERN_STREAM && spec->request_bytes > 0)
        say(facts, phrase_of("%s out and %s back", format_bytes(spec->request_bytes).text,
                             format_bytes(spec->response_bytes).text));
    say_known(facts, "messages of ", format_bytes, client->send_bytes, "");
    say_known(facts, "send buffer ", format_bytes, client->send_buffer_bytes, "");
    say_known(facts, "receive buffer ", format_bytes, spec->ends[END_SERVER].receive_buffer_bytes,
              "");
    if (u64_or(spec->rate_bits_per_second, 0) > 0)
        say(facts,
            phrase_of("paced at %s", format_rate((double)spec->rate_bits_per_second.value).text));
    if (u64_or(spec->rate_transactions_per_second, 0) > 0)
        say_known(facts, "paced at ", format_count, spec->rate_transactions_per_second, "/s");
    if (client->tos.known)
        say(facts, phrase_of("TOS 0x%02x", (unsigned)client->tos.value));
    if (client->no_delay)
        say(facts, phrase_of("no delay"));
    if (spec->busy_poll)
        say(facts, phrase_of("busy polling"));
}

static void tell_start(struct fact_line *facts)
{
    if (facts->page->renderer->depth != DEPTH_BRIEF)
        say(facts, phrase_of("%s", facts->result->started));
}

/* When a fact that is not known is worth a line that says so. */
enum expected { EXPECTED_NEVER, EXPECTED_ALWAYS, EXPECTED_OF_TCP };

static const struct {
    const char *label;
    void (*tell)(struct fact_line *facts);
    enum expected expected;
} rows[] = {
    { "95% interval", tell_interval, EXPECTED_NEVER },
    { "Ceiling", tell_ceiling, EXPECTED_NEVER },
    { "Latency", tell_latency, EXPECTED_NEVER },
    { "Latency tail", tell_tail, EXPECTED_NEVER },
    { "Timeouts", tell_timeouts, EXPECTED_NEVER },
    { "Datagrams", tell_datagrams, EXPECTED_NEVER },
    { "Jitter", tell_jitter, EXPECTED_NEVER },
    { "Round trip", tell_round_trip, EXPECTED_ALWAYS },
    { "Retransmitted", tell_retransmissions, EXPECTED_OF_TCP },
    { "Client CPU", tell_client_cpu, EXPECTED_ALWAYS },
    { "Server CPU", tell_server_cpu, EXPECTED_ALWAYS },
    { "Data path", tell_data_path, EXPECTED_NEVER },
    { "Server", tell_server, EXPECTED_NEVER },
    { "Settings", tell_request, EXPECTED_NEVER },
    { "Started", tell_start, EXPECTED_NEVER },
};

static bool is_expected(enum expected expected, const struct result *result)
{
    if (strcmp(result->tool, "netproof") != 0)
        return false;
    return expected == EXPECTED_ALWAYS ||
           (expected == EXPECTED_OF_TCP && transport_is_stream(result->spec.transport));
}

void describe_facts(struct report_page *page, const struct result *result)
{
    struct table table = table_of_facts();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct fact_line facts = { .page = page, .result = result, .summary = &result->summary };
        rows[i].tell(&facts);
        if (facts.text.text[0] == '\0' && is_expected(rows[i].expected, result))
            say(&facts, phrase_of("unknown"));
        table_add_fact(&table, rows[i].label, facts.text.text);
    }
    page_table(page, page->renderer->depth == DEPTH_BRIEF ? NULL : "Evidence", &table);
}
