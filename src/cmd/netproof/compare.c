/* netproof compare: two saved results, two pastes, or two live hosts. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/netproof/plan_options.h"
#include "cmd/output.h"
#include "compare/compare.h"
#include "diagnose/diagnose.h"
#include "import/judge.h"
#include "net/interrupt.h"
#include "plan/compare.h"
#include "json/json.h"

struct compare_settings {
    struct plan_settings test;
    struct opt_u64 links[2];
    struct output output;
};

#define LINK_OPTION(letter, side)                                                                  \
    {                                                                                              \
        .name = "link-" letter, .value = "RATE", .help = "as --link, for that side alone",         \
        .parse = option_link, .offset = offsetof(struct compare_settings, links[side]),            \
        .quantity = QUANTITY_RATE, .min = 1000, .max = SPEC_MAX_RATE                               \
    }

static const struct option_def side_rows[] = { LINK_OPTION("a", 0), LINK_OPTION("b", 1) };
static const struct option_group side_options = { "Sides on different links", side_rows,
                                                  COUNT_OF(side_rows) };

/* A mistyped file name must not be looked up as a host. */
static bool names_file(const char *word)
{
    static const char *const endings[] = { ".json", ".txt", ".log", ".out", ".csv" };
    const char *ending = strrchr(word, '.');
    struct stat status;

    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (strcmp(ending, endings[i]) == 0)
            return true;
    }
    return strcmp(word, "-") == 0 || strchr(word, '/') ||
           (stat(word, &status) == 0 && !S_ISDIR(status.st_mode));
}

static struct criteria criteria_of_side(const struct compare_settings *settings, size_t side)
{
    struct criteria criteria = settings->test.plan.criteria;

    if (settings->links[side].known)
        criteria.link_bits_per_second = settings->links[side];
    return criteria;
}

static int take_result(struct document *document, const struct criteria *criteria,
                       struct result *result, struct error *err)
{
    if (document->kind == KIND_CHECK)
        return result_from_runs(&document->as.check, result, err);
    if (document->kind != KIND_TEST)
        return error_set(err, "it is a saved %s, and compare takes a test or a check",
                         name_of(&kind_names, document->kind));
    *result = document->as.test;
    document->as.test = (struct result){ 0 };
    if (criteria->link_bits_per_second.known && result->trial_count > 0) {
        result->criteria.link_bits_per_second = criteria->link_bits_per_second;
        diagnose(result);
    }
    return 0;
}

static int load_side(const char *path, const struct criteria *criteria, struct result *result,
                     struct error *err)
{
    struct document document;
    size_t length = 0;
    int status = 0;
    char *text = input_read(path, PASTE_MAX_BYTES, &length, err);

    if (!text)
        return -1;
    document_init(&document, KIND_CHECK);
    if (strstr(text, "\"schema\""))
        status = document_parse_json(text, length, &document, err);
    else
        paste_judge(text, length, criteria, &document.as.check);
    if (status == 0)
        status = take_result(&document, criteria, result, err);
    document_free(&document);
    free(text);
    return status < 0 ? error_prefix(err, "%s", path) : 0;
}

static void compare_files(const struct compare_settings *settings, char **paths,
                          struct comparison *comparison)
{
    struct error err = { 0 };

    for (size_t side = 0; side < 2; side++) {
        const struct criteria criteria = criteria_of_side(settings, side);
        if (load_side(paths[side], &criteria, side ? &comparison->b : &comparison->a, &err) < 0) {
            TEXT_COPY(comparison->error, err.text);
            return;
        }
    }
    comparison_conclude(comparison, METHOD_WELCH);
}

static int plan_sides(const struct compare_settings *settings, char **hosts, struct plan plans[2],
                      struct error *err)
{
    for (size_t side = 0; side < 2; side++) {
        struct plan_settings test = settings->test;
        test.plan.criteria = criteria_of_side(settings, side);
        if (plan_settings_finish(&test, hosts[side], err) < 0)
            return -1;
        plans[side] = test.plan;
    }
    return 0;
}

static enum exit_code check_requirement(const struct criteria *criteria, const struct comparison *c)
{
    struct error err = { 0 };

    if (criteria_check(criteria, c->a.spec.pattern, &c->a.summary, &err) < 0)
        error_prefix(&err, "A");
    else if (criteria_check(criteria, c->b.spec.pattern, &c->b.summary, &err) < 0)
        error_prefix(&err, "B");
    else
        return EXIT_MEASURED;
    return command_fail(EXIT_REQUIREMENT_MISSED, &err);
}

static enum exit_code run_compare(void *context, struct operands operands)
{
    struct compare_settings *settings = context;
    const bool live = !names_file(operands.words[0]) && !names_file(operands.words[1]);
    struct plan plans[2];
    struct document document;
    struct comparison *comparison = &document.as.compare;
    struct error err = { 0 };

    if (live && plan_sides(settings, operands.words, plans, &err) < 0)
        return command_fail(EXIT_USAGE, &err);
    if (output_prepare(&settings->output, &err) < 0)
        return command_fail(EXIT_FAILED, &err);
    document_init(&document, KIND_COMPARE);
    TEXT_COPY(comparison->a_label, operands.words[0]);
    TEXT_COPY(comparison->b_label, operands.words[1]);
    if (live) {
        const struct progress_sink sink = progress_display();
        interrupt_on(SIGINT);
        interrupt_on(SIGTERM);
        compare_run(plans, &sink, comparison);
        progress_clear();
    } else {
        compare_files(settings, operands.words, comparison);
    }
    enum exit_code code = output_write(&settings->output, &document, 1);
    if (comparison->partial)
        code = EXIT_INTERRUPTED;
    else if (code == EXIT_MEASURED)
        code = check_requirement(&settings->test.plan.criteria, comparison);
    document_free(&document);
    return code;
}

static void set_defaults(void *context)
{
    plan_settings_init(&((struct compare_settings *)context)->test);
}

static const struct command_options options[] = {
    { &judging_options, offsetof(struct compare_settings, test.plan.criteria) },
    { &side_options, 0 },
    { &workload_options, offsetof(struct compare_settings, test) },
    { &connection_options, offsetof(struct compare_settings, test) },
    { &repetition_options, offsetof(struct compare_settings, test) },
    { &output_options, offsetof(struct compare_settings, output) },
};

const struct command compare_command = {
    .name = "compare",
    .operands = "A B",
    .summary = "Compare two saved results or pastes, or two hosts in alternating trials",
    .examples = "netproof compare before.json after.json\n"
                "netproof compare theirs.txt ours.txt --link-a 1G --link-b 100M\n"
                "netproof compare db1 db2 --mode rr\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 2,
    .max_operands = 2,
    .settings_bytes = sizeof(struct compare_settings),
    .set_defaults = set_defaults,
    .run = run_compare,
};
