#include "cmd/options.h"

#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/opt.h"
#include "base/typo.h"

int option_flag(const struct option_def *def, const char *text, void *field, struct error *err)
{
    static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };
    (void)def;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text ? text : "yes", words[i]) == 0) {
            *(bool *)field = i % 2 == 1;
            return 0;
        }
    }
    return error_set(err, "'%.40s' is neither yes nor no", text);
}

int option_switch(const struct option_def *def, const char *text, void *field, struct error *err)
{
    bool on = false;
    const int status = option_flag(def, text, &on, err);
    *(unsigned *)field = (unsigned)(on ? def->max : def->min);
    return status;
}

int option_quantity(const struct option_def *def, const char *text, void *field, struct error *err)
{
    return parse_quantity(text, def->quantity, def->min, def->max, field, err);
}

int option_opt_quantity(const struct option_def *def, const char *text, void *field,
                        struct error *err)
{
    struct opt_u64 *const opt = field;
    opt->known = option_quantity(def, text, &opt->value, err) == 0;
    return opt->known ? 0 : -1;
}

int option_choice(const struct option_def *def, const char *text, void *field, struct error *err)
{
    char listed[ERROR_TEXT_BYTES] = "";
    for (unsigned i = 0; i < def->choices->count; i++) {
        const char *const name = def->choices->items[i];
        if (name && strcasecmp(name, text) == 0) {
            *(unsigned *)field = i;
            return 0;
        }
        if (name)
            TEXT_APPEND(listed, "%s%s", listed[0] ? ", " : "", name);
    }
    return error_set(err, "'%.40s' is not one of %s", text, listed);
}

int option_text(const struct option_def *def, const char *text, void *field, struct error *err)
{
    if (!text[0] || strlen(text) >= def->max)
        return error_set(err, "'%.40s' must be 1 to %zu characters long", text,
                         (size_t)def->max - 1);
    text_copy(field, (size_t)def->max, text);
    return 0;
}

int option_string(const struct option_def *def, const char *text, void *field, struct error *err)
{
    (void)def;
    *(const char **)field = text;
    return text[0] ? 0 : error_set(err, "the value is empty");
}

const struct option_def *option_find(const struct option_group *group, const char *name,
                                     struct error *err)
{
    struct suggestion best = { .typed = name };
    for (const struct option_def *def = group->options; def < group->options + group->count;
         def++) {
        if (def->name && strcmp(def->name, name) == 0)
            return def;
        if (def->name)
            suggestion_consider(&best, def->name);
    }
    error_set(err, "there is no option '%.40s'", name);
    if (best.name)
        TEXT_APPEND(err->text, "; did you mean %s?", best.name);
    return NULL;
}

struct phrase option_spelling(const struct option_def *def)
{
    return def->name ? phrase_of("--%s", def->name) : phrase_of("-%c", def->letter);
}

int option_apply(const struct option_def *def, const char *text, void *target, struct error *err)
{
    if (!text && def->value)
        return error_set(err, "%s needs a value: %s", option_spelling(def).text, def->value);
    if (def->parse(def, text, (char *)target + def->offset, err) < 0)
        return error_prefix(err, "%s", option_spelling(def).text);
    return 0;
}
