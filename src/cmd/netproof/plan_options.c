#include "cmd/netproof/plan_options.h"

#include <string.h>

#define AT(member) .offset = offsetof(struct plan_settings, member)
#define GROUP(title, table)                                                                        \
    {                                                                                              \
        (title), (table), COUNT_OF(table)                                                          \
    }

/* Up to the fastest link in Mbit/s. */
enum { MAX_AMBIGUOUS_RATE = 800000 };

static int set_udp(const struct option_def *def, const char *text, void *field, struct error *err)
{
    bool on = false;
    const int status = option_flag(def, text, &on, err);
    *(enum transport *)field = on ? TRANSPORT_UDP : TRANSPORT_TCP;
    return status;
}

int option_family(const struct option_def *def, const char *text, void *field, struct error *err)
{
    enum family *const family = field;
    if (text || (*family != FAMILY_ANY && *family != def->min))
        return error_set(err, "give either -4 or -6, with no value");
    *family = (enum family)def->min;
    return 0;
}

static int set_tos(const struct option_def *def, const char *text, void *field, struct error *err)
{
    struct opt_u64 *const tos = field;
    (void)def;
    tos->known = parse_tos(text, &tos->value, err) == 0;
    return tos->known ? 0 : -1;
}

/* Either side of the comma may be empty; one number alone is for both ends. */
static int set_pins(const struct option_def *def, const char *text, void *field, struct error *err)
{
    struct end_spec *const ends = field;
    const char *const comma = strchr(text, ',');
    const struct phrase local = phrase_of("%.*s", (int)strcspn(text, ","), text);
    const char *const parts[END_COUNT] = { local.text, comma ? comma + 1 : local.text };
    for (size_t end = 0; end < END_COUNT; end++)
        if ((parts[end][0] || !parts[1 - end][0]) &&
            option_opt_quantity(def, parts[end], &ends[end].cpu, err) < 0)
            return -1;
    return 0;
}

static int set_portable(const struct option_def *def, const char *text, void *field,
                        struct error *err)
{
    bool on = false;
    const int status = option_flag(def, text, &on, err);
    *(enum engine *)field = on ? ENGINE_PORTABLE : ENGINE_AUTO;
    return status;
}

/* ethtool prints speeds in Mbit/s, and people type what they saw. */
int option_link(const struct option_def *def, const char *text, void *field, struct error *err)
{
    uint64_t rate = 0;
    if (text[strspn(text, "0123456789. ")] == '\0' &&
        parse_quantity(text, QUANTITY_RATE, 1, MAX_AMBIGUOUS_RATE, &rate, err) == 0)
        return error_set(err, "'%s' has no unit, so it would be %s; write one, as in 100M or 10G",
                         text, format_rate((double)rate).text);
    return option_opt_quantity(def, text, field, err);
}

static int set_requirement(const struct option_def *def, const char *text, void *field,
                           struct error *err)
{
    struct criteria *const criteria = field;
    if (!strchr(text, '%'))
        return option_opt_quantity(def, text, &criteria->required_per_second, err);
    criteria->required_share.known = true;
    return parse_percent(text, &criteria->required_share.value, err);
}

static const struct option_def workload[] = {
    { .name = "mode",
      .value = "MODE",
      .parse = option_choice,
      .choices = &pattern_names,
      AT(plan.spec.pattern),
      .help = "stream (the default), rr for request/response latency, or connect for connections "
              "per second" },
    { .name = "udp",
      .letter = 'u',
      .parse = set_udp,
      AT(plan.spec.transport),
      .help = "use UDP; a stream with no --rate finds the highest rate that arrives" },
    { .name = "reverse",
      .letter = 'R',
      .parse = option_flag,
      AT(reverse),
      .help = "the server sends" },
    { .name = "bidir", .parse = option_flag, AT(bidir), .help = "both ends send at once" },
    { .name = "streams",
      .letter = 'P',
      .value = "N",
      .parse = option_quantity,
      .min = 1,
      .max = SPEC_MAX_STREAMS,
      AT(plan.spec.streams),
      .help = "parallel flows in each direction (default 1)" },
    { .name = "message-size",
      .value = "SIZE",
      .parse = option_opt_quantity,
      .quantity = QUANTITY_BYTES,
      .min = 1,
      .max = SPEC_MAX_MESSAGE_BYTES,
      AT(both.send_bytes),
      .help = "bytes in each write or datagram of a stream" },
    { .name = "request-size",
      .value = "SIZE",
      .parse = option_opt_quantity,
      .quantity = QUANTITY_BYTES,
      .max = SPEC_MAX_MESSAGE_BYTES,
      AT(request_bytes),
      .help = "bytes in each request (default 1)" },
    { .name = "response-size",
      .value = "SIZE",
      .parse = option_opt_quantity,
      .quantity = QUANTITY_BYTES,
      .max = SPEC_MAX_MESSAGE_BYTES,
      AT(response_bytes),
      .help = "bytes in each response (default 1)" },
    { .name = "buffer",
      .value = "SIZE",
      .parse = option_opt_quantity,
      .quantity = QUANTITY_BYTES,
      .min = 1,
      .max = SPEC_MAX_BUFFER_BYTES,
      AT(both.send_buffer_bytes),
      .help = "socket buffers at both ends; turns autotuning off" },
    { .name = "congestion",
      .value = "NAME",
      .parse = option_text,
      .max = CONGESTION_NAME_BYTES,
      AT(both.congestion),
      .help = "TCP congestion control, such as cubic or bbr" },
    { .name = "no-delay", .parse = option_flag, AT(both.no_delay), .help = "set TCP_NODELAY" },
    { .name = "tos",
      .value = "TOS",
      .parse = set_tos,
      AT(both.tos),
      .help = "the TOS byte: 0 to 255, or a name such as ef or af41" },
    { .name = "rate",
      .value = "RATE",
      .parse = option_string,
      AT(rate),
      .help = "pace the flows together to this rate; in rr and connect modes, transactions a "
              "second; 0 is unlimited" },
    { .name = "busy-poll",
      .parse = option_flag,
      AT(plan.spec.busy_poll),
      .help = "spin instead of sleeping, for the least latency; takes a core at each end" },
    { .name = "pin",
      .value = "LOCAL,REMOTE",
      .parse = set_pins,
      .max = UINT16_MAX,
      AT(plan.spec.ends),
      .help = "run each end on one CPU" },
    { .name = "portable",
      .parse = set_portable,
      AT(plan.spec.engine),
      .help = "move data with plain POSIX calls, as an ordinary program would" },
};

static const struct option_def connection[] = {
    { .name = "port",
      .letter = 'p',
      .value = "PORT",
      .parse = option_quantity,
      .min = 1,
      .max = UINT16_MAX,
      AT(plan.target.port),
      .help = "the server's port (default 12865)" },
    { .name = "bind",
      .value = "ADDR",
      .parse = option_text,
      .max = HOST_NAME_BYTES,
      AT(plan.target.bind),
      .help = "the local address to send from" },
    { .letter = '4',
      .parse = option_family,
      .min = FAMILY_IPV4,
      AT(plan.target.family),
      .help = "use IPv4" },
    { .letter = '6',
      .parse = option_family,
      .min = FAMILY_IPV6,
      AT(plan.target.family),
      .help = "use IPv6" },
    { .name = "key-file",
      .value = "FILE",
      .parse = option_string,
      AT(key_file),
      .help = "the key that the server was started with" },
    { .name = "ssh",
      .parse = option_flag,
      AT(plan.target.ssh),
      .help = "start the server on [USER@]HOST through ssh, for this run alone" },
    { .name = "remote-path",
      .value = "PATH",
      .parse = option_string,
      AT(plan.target.remote_path),
      .help = "where netproof is on a host that ssh or a launcher starts it on" },
};

static const struct option_def repetition[] = {
    { .name = "time",
      .letter = 't',
      .value = "SECONDS",
      .parse = option_quantity,
      .quantity = QUANTITY_SECONDS,
      .min = 10 * NS_PER_MS,
      .max = SPEC_MAX_DURATION_NS,
      AT(plan.spec.duration_ns),
      .help = "length of each trial, after slow start" },
    { .name = "trials",
      .value = "N",
      .parse = option_opt_quantity,
      .min = 1,
      .max = PLAN_MAX_TRIALS,
      AT(plan.trials),
      .help = "run this many, instead of repeating until the 95% interval is within 1%" },
    { .name = "max-time",
      .value = "SECONDS",
      .parse = option_opt_quantity,
      .quantity = QUANTITY_SECONDS,
      .min = 100 * NS_PER_MS,
      .max = SPEC_MAX_DURATION_NS,
      AT(plan.max_time_ns),
      .help = "start no trial that would end after this (default 10)" },
    { .name = "no-probe",
      .parse = option_flag,
      AT(plan.no_probe),
      .help = "run no follow-up experiments" },
};

static const struct option_def judging[] = {
    { .name = "link",
      .value = "RATE",
      .parse = option_link,
      .quantity = QUANTITY_RATE,
      .min = 1000,
      .max = SPEC_MAX_RATE,
      .offset = offsetof(struct criteria, link_bits_per_second),
      .help = "the speed that the link should have, such as 1G" },
    { .name = "require",
      .value = "GOAL",
      .parse = set_requirement,
      .quantity = QUANTITY_RATE,
      .min = 1,
      .max = SPEC_MAX_RATE,
      .help = "exit 3 below this share of the ceiling (90%) or this rate (800M)" },
};

const struct option_group workload_options = GROUP("What to measure", workload);
const struct option_group connection_options = GROUP("Reaching the server", connection);
const struct option_group repetition_options = GROUP("Repetition", repetition);
const struct option_group judging_options = GROUP("Judging", judging);
