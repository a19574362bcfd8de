/* The settings that differ between two set-ups. One that either side does not know is left out. */
#include <string.h>

#include "base/list.h"
#include "base/units.h"
#include "compare/compare.h"

enum { MAX_FACTS = 64 };

struct facts {
    struct {
        const char *scope;
        const char *key;
        struct phrase value; /* empty when unknown */
    } items[MAX_FACTS];
    size_t count;
    const char *scope;
};

static void add_text(struct facts *facts, const char *key, const char *text)
{
    if (facts->count == MAX_FACTS)
        return;
    facts->items[facts->count].scope = facts->scope;
    facts->items[facts->count].key = key;
    facts->items[facts->count++].value = phrase_of("%s", text);
}

static void add_quantity(struct facts *facts, const char *key, enum quantity kind, struct opt_u64 n)
{
    add_text(facts, key, n.known ? format_quantity(kind, n.value).text : "");
}

static void add_switch(struct facts *facts, const char *key, enum answer answer)
{
    add_text(facts, key, answer == ANSWER_UNKNOWN ? "" : answer == ANSWER_YES ? "on" : "off");
}

static void add_link(struct facts *facts, const struct link *link)
{
    const struct opt_u64 shaper = link->shaper_bits_per_second;

    add_quantity(facts, "link", QUANTITY_RATE, link->bits_per_second);
    add_text(facts, "link-kind", link->kind ? name_of(&link_kind_names, link->kind) : "");
    add_text(facts, "duplex", link->duplex ? name_of(&duplex_names, link->duplex) : "");
    add_text(facts, "driver", link->driver);
    add_quantity(facts, "mtu", QUANTITY_COUNT, link->mtu_bytes);
    add_text(facts, "queue", link->queue);
    add_text(facts, "shaper",
             shaper.known     ? format_rate((double)shaper.value).text
             : link->queue[0] ? "none"
                              : "");
    add_switch(facts, "vlan", link->vlan);
    add_switch(facts, "segmentation-offload", link->segmentation_offload);
    add_switch(facts, "receive-offload", link->receive_offload);
    add_switch(facts, "checksum-offload", link->checksum_offload);
}

/* A live test tells what was asked for. A paste tells only the size that the socket had. */
static void add_buffer(struct facts *facts, const struct result *result, const char *key,
                       struct opt_u64 asked, struct opt_u64 seen)
{
    if (strcmp(result->tool, "netproof") != 0)
        add_quantity(facts, key, QUANTITY_BYTES, seen);
    else
        add_text(facts, key, asked.known ? format_bytes(asked.value).text : "automatic");
}

static void add_end(struct facts *facts, const struct result *result, enum end end)
{
    static const struct observation unseen;
    const struct host *host = &result->hosts[end];
    const struct end_spec *asked = &result->spec.ends[end];
    const struct observation *seen = result->trial_count ? &result->trials[0].ends[end] : &unseen;

    facts->scope = end == END_CLIENT ? "client." : "server.";
    add_text(facts, "os", host->system);
    add_text(facts, "release", host->release);
    add_text(facts, "machine", host->machine);
    add_quantity(facts, "cpus", QUANTITY_COUNT, host->cpu_count);
    add_link(facts, &host->link);
    add_buffer(facts, result, "send-buffer", asked->send_buffer_bytes,
               seen->socket_end.send_buffer_bytes);
    add_buffer(facts, result, "receive-buffer", asked->receive_buffer_bytes,
               seen->socket_end.receive_buffer_bytes);
    add_quantity(facts, "send-buffer-limit", QUANTITY_BYTES, host->limits.send_auto_bytes);
    add_quantity(facts, "receive-buffer-limit", QUANTITY_BYTES, host->limits.receive_auto_bytes);
    add_switch(facts, "window-scaling", host->limits.window_scaling);
}

static void add_test(struct facts *facts, const struct result *result)
{
    const struct spec *spec = &result->spec;
    const enum end sender = spec->direction == DIRECTION_REVERSE ? END_SERVER : END_CLIENT;
    const bool stream = spec->pattern == PATTERN_STREAM;
    const bool live = strcmp(result->tool, "netproof") == 0;
    const struct opt_f64 link = result->summary.ceiling.link_bits_per_second;
    const bool estimated = result->summary.ceiling.source == CEILING_ESTIMATED;
    const struct opt_u64 rate = spec->rate_bits_per_second;

    facts->scope = "";
    add_text(facts, "tool", result->tool);
    add_text(facts, "test", spec_title(spec));
    add_text(facts, "direction", name_of(&direction_names, spec->direction));
    add_text(facts, "family", result->family ? name_of(&family_names, result->family) : "");
    add_text(facts, "link", link.known && !estimated ? format_rate(link.value).text : "");
    add_text(facts, "congestion", result->summary.congestion);
    add_quantity(facts, "streams", QUANTITY_COUNT, known_u64(spec->streams));
    add_quantity(facts, "message-size", QUANTITY_BYTES,
                 stream && result->trial_count ? result->trials[0].ends[sender].send_bytes
                                               : UNKNOWN_U64);
    add_quantity(facts, "request-size", QUANTITY_BYTES,
                 (struct opt_u64){ spec->request_bytes, spec->request_bytes > 0 });
    add_quantity(facts, "response-size", QUANTITY_BYTES,
                 (struct opt_u64){ spec->response_bytes, spec->response_bytes > 0 });
    add_text(facts, "rate",
             u64_or(rate, 0) > 0 ? format_rate((double)rate.value).text
             : live              ? "unlimited"
                                 : "");
    add_switch(facts, "no-delay", live ? answer_of(spec->ends[sender].no_delay) : ANSWER_UNKNOWN);
    add_switch(facts, "busy-poll", live ? answer_of(spec->busy_poll) : ANSWER_UNKNOWN);
}

static void gather(struct facts *facts, const struct result *result)
{
    facts->count = 0;
    add_test(facts, result);
    add_end(facts, result, END_CLIENT);
    add_end(facts, result, END_SERVER);
}

void comparison_list_differences(struct comparison *comparison)
{
    struct facts a;
    struct facts b;

    gather(&a, &comparison->a);
    gather(&b, &comparison->b);
    for (size_t i = 0; i < a.count; i++) {
        const char *first = a.items[i].value.text;
        const char *second = b.items[i].value.text;
        if (!first[0] || !second[0] || strcmp(first, second) == 0)
            continue;
        struct difference *difference =
            LIST_GROW(comparison->differences, comparison->difference_count);
        if (!difference)
            return;
        TEXT_FORMAT(difference->key, "%s%s", a.items[i].scope, a.items[i].key);
        TEXT_COPY(difference->a, first);
        TEXT_COPY(difference->b, second);
    }
}
