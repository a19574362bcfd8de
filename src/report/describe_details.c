/* Tables that a terminal has no room for: experiments, trials and hosts. */
#include "report/describe.h"

enum { MAX_LISTED_TRIALS = 40 };

static struct phrase opt_amount(const struct report_page *page, const struct spec *spec,
                                struct opt_f64 value)
{
    if (!value.known)
        return phrase_of("-");
    return amount_in(headline_unit(page, spec->pattern, value.value), value.value);
}

/* What an experiment set, beyond the name of its change. */
static struct sentence setting_of(const struct experiment *experiment)
{
    const struct spec *spec = &experiment->spec;
    const enum end sender = spec->direction == DIRECTION_REVERSE ? END_SERVER : END_CLIENT;
    const struct end_spec *end = &spec->ends[sender];
    struct sentence words = sentence_of("%s", spec_title(spec));
    if (spec->direction == DIRECTION_BOTH)
        TEXT_APPEND(words.text, " both ways");
    if (u64_or(spec->rate_bits_per_second, 0) > 0)
        TEXT_APPEND(words.text, " at %s",
                    format_rate((double)spec->rate_bits_per_second.value).text);
    if (spec->streams > 1)
        TEXT_APPEND(words.text, ", %s", format_plural(spec->streams, "flow").text);
    if (end->send_buffer_bytes.known)
        TEXT_APPEND(words.text, ", asking for a buffer of %s",
                    format_bytes(end->send_buffer_bytes.value).text);
    if (end->send_bytes.known)
        TEXT_APPEND(words.text, ", messages of %s", format_bytes(end->send_bytes.value).text);
    if (end->mss_bytes.known)
        TEXT_APPEND(words.text, ", MSS %s", format_bytes(end->mss_bytes.value).text);
    return words;
}

static void add_outcome(struct report_page *page, struct table *table, const struct spec *spec,
                        struct opt_f64 value, double peak)
{
    table_add(table, opt_amount(page, spec, value).text);
    if (value.known && spec->pattern == PATTERN_STREAM)
        table_mark(table, TONE_PLAIN, known_f64(value.value / peak));
}

void describe_experiments(struct report_page *page, const struct result *result)
{
    static const char *const titles[] = { "Change", "Settings", "Delivered", "Lost" };
    if (result->experiment_count == 0)
        return;
    double peak = fmax(f64_or(result->summary.ceiling.goodput_bits_per_second, 0),
                       f64_or(result->summary.bits_per_second.mean, 0));
    for (size_t i = 0; i < result->experiment_count; i++) {
        const struct experiment *experiment = &result->experiments[i];
        peak = fmax(peak, f64_or(trial_headline(&experiment->trial, &experiment->spec), 0));
    }
    struct table table = table_with_header("llrr", titles);
    table_add(&table, "none");
    table_add(&table, "the test itself");
    add_outcome(page, &table, &result->spec, result_headline(result)->mean, peak);
    table_add(&table, opt_percent(result->summary.datagrams.loss_share).text);
    for (size_t i = 0; i < result->experiment_count; i++) {
        const struct experiment *experiment = &result->experiments[i];
        const struct spec *spec = &experiment->spec;
        struct sentence settings = setting_of(experiment);
        sentence_join(&settings, ": ", experiment->trial.reason);
        table_add(&table, name_of(&change_names, experiment->change));
        table_add(&table, settings.text);
        add_outcome(page, &table, spec, trial_headline(&experiment->trial, spec), peak);
        const enum end receiver = spec_receives(spec, END_SERVER) ? END_SERVER : END_CLIENT;
        table_add(&table, opt_percent(trial_loss_share(&experiment->trial, receiver)).text);
    }
    page_table(page, "Experiments", &table);
}

void describe_trials(struct report_page *page, const struct result *result)
{
    const struct display_unit unit =
        headline_unit(page, result->spec.pattern, result_headline(result)->mean.value);
    const char *const titles[] = { "Trial", unit.name, "Loaded RTT", "Retransmitted", "Status" };
    struct table table = table_with_header("lrrrl", titles);
    for (size_t i = 0; i < result->trial_count && i < MAX_LISTED_TRIALS; i++) {
        const struct trial *trial = &result->trials[i];
        const struct opt_u64 resent =
            opt_sum(trial->ends[END_CLIENT].steady.retransmitted_segments,
                    trial->ends[END_SERVER].steady.retransmitted_segments);
        struct sentence status = sentence_of("%s", name_of(&trial_status_names, trial->status));
        sentence_join(&status, ": ", trial->reason);
        table_add(&table, format_count(i + 1).text);
        table_add(&table, opt_number_in(unit, trial_headline(trial, &result->spec)).text);
        table_add(&table, opt_phrase(format_duration, trial->delays.loaded_rtt_ns).text);
        table_add(&table, opt_phrase(format_count, resent).text);
        table_add(&table, status.text);
    }
    const struct phrase cut =
        phrase_of("The first %d of %zu trials", MAX_LISTED_TRIALS, result->trial_count);
    page_table(page, result->trial_count > MAX_LISTED_TRIALS ? cut.text : "Trials", &table);
}

static void add_answer(struct sentence *list, const char *name, enum answer answer)
{
    if (answer != ANSWER_UNKNOWN)
        sentence_join(list, ", ",
                      phrase_of("%s %s", name, answer == ANSWER_YES ? "on" : "off").text);
}

static void add_size(struct sentence *list, const char *name, struct opt_u64 bytes)
{
    if (bytes.known)
        sentence_join(list, ", ", phrase_of("%s %s", name, format_bytes(bytes.value).text).text);
}

static void add_rate(struct sentence *list, const char *name, struct opt_u64 bits_per_second)
{
    if (bits_per_second.known)
        sentence_join(
            list, ", ",
            phrase_of("%s%s", name, format_rate((double)bits_per_second.value).text).text);
}

enum { NAME, SYSTEM, INTERFACE, SPEED, QUEUE, OFFLOADS, BUFFERS, VERSION, HOST_ROWS };

static void tell_host(const struct host *host, struct sentence rows[HOST_ROWS])
{
    const struct link *link = &host->link;
    sentence_join(&rows[NAME], ", ", host->name);
    sentence_join(&rows[NAME], ", ", host->address);
    sentence_join(&rows[SYSTEM], " ", host->system);
    sentence_join(&rows[SYSTEM], " ", host->release);
    sentence_join(&rows[SYSTEM], ", ", host->machine);
    if (host->cpu_count.known)
        sentence_join(&rows[SYSTEM], ", ", format_plural(host->cpu_count.value, "CPU").text);
    sentence_join(&rows[INTERFACE], ", ", link->name);
    sentence_join(&rows[INTERFACE], ", ", link->driver);
    add_size(&rows[INTERFACE], "MTU", link->mtu_bytes);
    add_rate(&rows[SPEED], "", link->bits_per_second);
    if (link->bits_per_second.known && link->duplex != DUPLEX_MODE_UNKNOWN)
        TEXT_APPEND(rows[SPEED].text, ", %s duplex", name_of(&duplex_names, link->duplex));
    add_rate(&rows[SPEED], "supports ", link->supported_bits_per_second);
    sentence_join(&rows[QUEUE], ", ", link->queue);
    add_rate(&rows[QUEUE], "shaped to ", link->shaper_bits_per_second);
    add_answer(&rows[OFFLOADS], "segmentation", link->segmentation_offload);
    add_answer(&rows[OFFLOADS], "receive", link->receive_offload);
    add_answer(&rows[OFFLOADS], "checksum", link->checksum_offload);
    add_size(&rows[BUFFERS], "send", host->limits.send_auto_bytes);
    add_size(&rows[BUFFERS], "receive", host->limits.receive_auto_bytes);
    sentence_join(&rows[VERSION], "", host->version);
}

void describe_hosts(struct report_page *page, const struct result *result)
{
    static const char *const titles[] = { "", "Client", "Server" };
    static const char *const labels[HOST_ROWS] = {
        "Host", "System", "Interface", "Speed", "Queue", "Offloads", "Buffer limits", "netproof"
    };
    struct sentence told[END_COUNT][HOST_ROWS] = { 0 };
    for (size_t end = 0; end < END_COUNT; end++)
        tell_host(&result->hosts[end], told[end]);
    struct table table = table_with_header("lll", titles);
    for (size_t row = 0; row < HOST_ROWS; row++) {
        if (told[END_CLIENT][row].text[0] == '\0' && told[END_SERVER][row].text[0] == '\0')
            continue;
        table_add(&table, labels[row]);
        for (size_t end = 0; end < END_COUNT; end++)
            table_add(&table, told[end][row].text[0] ? told[end][row].text : "unknown");
    }
    page_table(page, "Hosts", &table);
}
