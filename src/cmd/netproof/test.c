#include <signal.h>

#include "cmd/netproof/plan_options.h"
#include "cmd/output.h"
#include "net/interrupt.h"

struct test_settings {
    struct plan_settings test;
    struct output output;
};

static void set_defaults(void *settings)
{
    plan_settings_init(&((struct test_settings *)settings)->test);
}

static enum exit_code judge(const struct result *result, enum exit_code written)
{
    struct error err;
    if (result->partial)
        return EXIT_INTERRUPTED;
    if (written == EXIT_MEASURED &&
        criteria_check(&result->criteria, result->spec.pattern, &result->summary, &err) < 0)
        return command_fail(EXIT_REQUIREMENT_MISSED, &err);
    return written;
}

static enum exit_code run(void *context, struct operands operands)
{
    struct test_settings *const settings = context;
    struct error err;
    if (plan_settings_finish(&settings->test, operands.count > 0 ? operands.words[0] : NULL, &err) <
        0)
        return command_fail(EXIT_USAGE, &err);
    struct document document;
    document_init(&document, KIND_TEST);
    if (output_prepare(&settings->output, &err) < 0) {
        if (err.code == 0 || settings->output.format != FORMAT_JSON)
            return command_fail(err.code == 0 ? EXIT_USAGE : EXIT_FAILED, &err);
        TEXT_COPY(document.as.test.error, err.text);
        return output_write(&(struct output){ .format = FORMAT_JSON }, &document, 1);
    }
    interrupt_on(SIGINT);
    interrupt_on(SIGTERM);
    const struct progress_sink sink = progress_display();
    plan_run(&settings->test.plan, &sink, &document.as.test);
    const enum exit_code code =
        judge(&document.as.test, output_write(&settings->output, &document, 1));
    document_free(&document);
    return code;
}

static const struct command_options options[] = {
    { &workload_options, offsetof(struct test_settings, test) },
    { &connection_options, offsetof(struct test_settings, test) },
    { &repetition_options, offsetof(struct test_settings, test) },
    { &judging_options, offsetof(struct test_settings, test.plan.criteria) },
    { &output_options, offsetof(struct test_settings, output) },
};

const struct command test_command = {
    .name = "test",
    .operands = "[HOST]",
    .summary = "Measure the path to HOST, judge it and explain it",
    .examples = "netproof test db2\n"
                "netproof test db2 --reverse --streams 4\n"
                "netproof test db2 --link 10G --require 90% --save db2.json\n"
                "netproof test db2 --mode rr --busy-poll\n"
                "netproof test --ssh admin@db2\n"
                "netproof test    # loopback only: no wire is tested\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .max_operands = 1,
    .settings_bytes = sizeof(struct test_settings),
    .set_defaults = set_defaults,
    .run = run,
};
