#include "cmd/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/files.h"

static int set_units(const struct option_def *def, const char *text, void *field, struct error *err)
{
    return report_check_units(text, err) < 0 ? -1 : option_text(def, text, field, err);
}

#define AT(member) .offset = offsetof(struct output, member)

static const struct option_def options[] = {
    { "json", 0, NULL, "print one JSON document", option_switch, AT(format), .min = FORMAT_TEXT,
      .max = FORMAT_JSON },
    { "format", 0, "FORMAT", "print text (the default), markdown, csv, html, prometheus or json",
      option_choice, AT(format), .choices = &format_names },
    { "save", 0, "FILE", "also save the result as JSON", option_string, AT(save) },
    { "html", 0, "FILE", "also write a self-contained page with charts", option_string, AT(html) },
    { "units", 0, "UNIT", "show rates in this unit, such as Mbit/s, Gbit/s, MB/s or MiB/s",
      set_units, AT(style.units), .max = sizeof((struct output *)0)->style.units },
    { "redact", 0, NULL, "replace host names and addresses", option_flag, AT(redact) },
};

const struct option_group output_options = OPTION_GROUP("Output", options);

int output_prepare(struct output *output, struct error *err)
{
    const char *const no_colour = getenv("NO_COLOR");
    output->style.colour = terminal_takes_escapes(STDOUT_FILENO) && !(no_colour && no_colour[0]);
    if (output->save && output->html && strcmp(output->save, output->html) == 0)
        return error_set(err, "--save and --html name the same file");
    if (output->save && file_check_writable(output->save, err) < 0)
        return -1;
    return output->html ? file_check_writable(output->html, err) : 0;
}

int output_flush(struct error *err)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    return error_sys(err, errno != 0 ? errno : EIO, "cannot write to standard output");
}

static int write_file(const char *path, enum format format, const struct document *documents,
                      size_t count, const struct output *output, struct error *err)
{
    struct report_style style = output->style;
    style.colour = false;
    struct atomic_file file;
    if (atomic_file_open(&file, path, err) < 0)
        return -1;
    if (report_write(file.stream, format, documents, count, &style, err) == 0)
        return atomic_file_commit(&file, err);
    atomic_file_discard(&file);
    return -1;
}

/* Each destination is tried even if another failed, since a result is costly to get again. */
enum exit_code output_write(const struct output *output, struct document *documents, size_t count)
{
    enum exit_code code = EXIT_MEASURED;
    struct error err;
    /* A write can block for ever, and nothing is left to wind down. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    progress_clear();
    if (output->redact)
        redact_documents(documents, count);
    if (report_write(stdout, output->format, documents, count, &output->style, &err) < 0 ||
        output_flush(&err) < 0)
        code = command_fail(EXIT_FAILED, &err);
    if (output->save && write_file(output->save, FORMAT_JSON, documents, count, output, &err) < 0)
        code = command_fail(EXIT_FAILED, &err);
    if (output->html && write_file(output->html, FORMAT_HTML, documents, count, output, &err) < 0)
        code = command_fail(EXIT_FAILED, &err);
    for (size_t i = 0; i < count; i++) {
        if (document_error(&documents[i])[0]) {
            error_set(&err, "%s", document_error(&documents[i]));
            code = command_fail(EXIT_FAILED, &err);
        }
    }
    return code;
}

enum exit_code output_conclude(const struct output *output, struct document *document,
                               const struct criteria *criteria)
{
    struct error err;
    enum exit_code code = output_write(output, document, 1);
    if (document_partial(document))
        code = EXIT_INTERRUPTED;
    else if (code == EXIT_MEASURED && document_check_criteria(document, criteria, &err) < 0)
        code = command_fail(EXIT_REQUIREMENT_MISSED, &err);
    document_free(document);
    return code;
}
