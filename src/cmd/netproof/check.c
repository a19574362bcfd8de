/* netproof check: judges the pasted output of other tools. */
#include <stdlib.h>
#include <unistd.h>

#include "cmd/netproof/plan_options.h"
#include "cmd/output.h"
#include "import/judge.h"

struct check_settings {
    struct criteria criteria;
    struct output output;
};

static const struct option_def path_rows[] = {
    { .name = "mtu",
      .value = "SIZE",
      .help = "the MTU of the path, where it is not 1500",
      .parse = option_opt_quantity,
      .offset = offsetof(struct criteria, mtu_bytes),
      .quantity = QUANTITY_BYTES,
      .min = 68,
      .max = 65536 },
    { .name = "rtt",
      .value = "TIME",
      .help = "the round trip of the path, such as 0.2ms",
      .parse = option_opt_quantity,
      .offset = offsetof(struct criteria, rtt_ns),
      .quantity = QUANTITY_DELAY,
      .min = NS_PER_US,
      .max = 60 * NS_PER_S },
};

static const struct option_group path_options = { "What the paste leaves out", path_rows,
                                                  COUNT_OF(path_rows) };

static void judge_input(const char *path, const struct criteria *criteria, struct check *check)
{
    struct error err = { 0 };
    size_t length = 0;

    if (!path && isatty(STDIN_FILENO))
        fputs("netproof: paste the output, then press Ctrl-D on a new line\n", stderr);
    char *text = input_read(path, PASTE_MAX_BYTES, &length, &err);
    if (text)
        paste_judge(text, length, criteria, check);
    else
        TEXT_COPY(check->error, err.text);
    free(text);
}

static enum exit_code check_requirement(const struct check *check)
{
    struct error err = { 0 };

    for (size_t i = 0; i < check->result_count; i++) {
        const struct result *result = &check->results[i];
        if (criteria_check(&result->criteria, result->spec.pattern, &result->summary, &err) == 0)
            continue;
        if (check->result_count > 1)
            error_prefix(&err, "result %zu", i + 1);
        return command_fail(EXIT_REQUIREMENT_MISSED, &err);
    }
    return EXIT_MEASURED;
}

static enum exit_code run_check(void *context, struct operands operands)
{
    struct check_settings *settings = context;
    struct document document;
    struct error err = { 0 };

    if (output_prepare(&settings->output, &err) < 0)
        return command_fail(EXIT_FAILED, &err);
    document_init(&document, KIND_CHECK);
    judge_input(operands.count > 0 ? operands.words[0] : NULL, &settings->criteria,
                &document.as.check);
    enum exit_code code = output_write(&settings->output, &document, 1);
    if (code == EXIT_MEASURED)
        code = check_requirement(&document.as.check);
    document_free(&document);
    return code;
}

static const struct command_options options[] = {
    { &judging_options, offsetof(struct check_settings, criteria) },
    { &path_options, offsetof(struct check_settings, criteria) },
    { &output_options, offsetof(struct check_settings, output) },
};

const struct command check_command = {
    .name = "check",
    .operands = "[FILE]",
    .summary = "Judge pasted output of netperf, iperf, iperf3 or nuttcp",
    .examples = "netproof check ticket.txt --link 1G\n"
                "iperf3 -c db2 | netproof check --link 10G --mtu 9000 --require 90%\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .max_operands = 1,
    .settings_bytes = sizeof(struct check_settings),
    .run = run_check,
};
