#include "cmd/netperf/args.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"
#include "base/typo.h"

enum { HALF_BYTES = 4096 };

void args_note(const struct args *args, const char *format, ...)
{
    char text[ERROR_TEXT_BYTES];
    va_list values;
    va_start(values, format);
    text_vformat(text, sizeof text, format, values);
    va_end(values);
    (void)fprintf(args->notes, "%s: %s\n", args->program, text);
}

bool arg_is_option(const char *arg)
{
    return arg[0] == '-' || typographic_dash_bytes(arg) > 0;
}

bool arg_is_number(const char *arg)
{
    return isdigit((unsigned char)arg[0]);
}

bool arg_skip_minus(struct args *args, const char **text)
{
    const size_t dash_bytes = typographic_dash_bytes(*text);
    if (dash_bytes > 0)
        args_note(args, "reading the typographic dash in '%s' as '-'", *text);
    const size_t skip = **text == '-' ? 1 : dash_bytes;
    *text += skip;
    return skip > 0;
}

const char *args_take_if(struct args *args, bool (*wanted)(const char *arg))
{
    if (args->next == args->count || !wanted(args->items[args->next]))
        return NULL;
    return args->items[args->next++];
}

static uint64_t scale_of(const char *text)
{
    static const struct {
        char letter;
        uint64_t factor;
    } scales[] = { { 'K', KIB },  { 'M', MIB },     { 'G', GIB },
                   { 'k', 1000 }, { 'm', 1000000 }, { 'g', 1000000000 } };
    uint64_t scale = 1;
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (strchr(text, scales[i].letter) &&
            __builtin_mul_overflow(scale, scales[i].factor, &scale))
            return UINT64_MAX;
    return scale;
}

int args_number(struct args *args, const char *text, int64_t min, int64_t max, int64_t *value)
{
    const char *digits = text + strspn(text, " \t+");
    const bool negative = arg_skip_minus(args, &digits);
    if (!arg_is_number(digits))
        return error_set(args->err, "'%s' is not a number", text);
    char *rest = NULL;
    const uint64_t whole = strtoull(digits, &rest, 10);
    uint64_t magnitude = 0;
    const bool huge =
        __builtin_mul_overflow(whole, scale_of(rest), &magnitude) || magnitude > INT64_MAX;
    *value = huge ? 0 : negative ? -(int64_t)magnitude : (int64_t)magnitude;
    if (huge || *value < min || *value > max)
        return error_set(args->err, "'%s' is outside the range %" PRId64 " to %" PRId64, text, min,
                         max);
    if (rest[0] == '.' && arg_is_number(rest + 1 + strspn(rest + 1, "0"))) {
        if (whole == 0)
            return error_set(args->err, "'%s' is not a whole number, and would count as 0", text);
        args_note(args, "'%s' is read as %" PRId64 ", since netperf has no fractions", text,
                  *value);
    }
    return 0;
}

static int parse_half(struct args *args, const struct letter *letter, size_t half, const char *text,
                      void *target)
{
    const struct letter_half *own = &letter->halves[half];
    return own->parse ? own->parse(args, letter, text, (char *)target + own->offset) : 0;
}

static int parse_pair(struct args *args, const struct letter *letter, const char *text,
                      void *target)
{
    const size_t length = strcspn(text, ",");
    char first[HALF_BYTES];
    if (length >= sizeof first)
        return error_set(args->err, "the value is longer than %d bytes", HALF_BYTES - 1);
    memcpy(first, text, length);
    first[length] = '\0';
    const char *second = text[length] ? text + length + 1 : "";
    if (!first[0] && !second[0])
        return error_set(args->err, "the value is empty");
    if (first[0] && parse_half(args, letter, 0, first, target) < 0)
        return -1;
    if (second[0])
        return parse_half(args, letter, 1, second, target);
    if (text[length] || letter->shape != LETTER_BOTH)
        return 0;
    return parse_half(args, letter, 1, first, target);
}

static int parse_letter(struct args *args, const struct letter *letter, const char *text,
                        void *target)
{
    if (letter->shape == LETTER_BOTH || letter->shape == LETTER_FIRST)
        return parse_pair(args, letter, text, target);
    if (parse_half(args, letter, 0, text, target) < 0)
        return -1;
    return parse_half(args, letter, 1, text, target);
}

static const struct letter *find_letter(const struct letters *letters, char name)
{
    if (letters->absent && strchr(letters->absent, name))
        return NULL;
    for (size_t i = 0; i < letters->count; i++)
        if (letters->items[i].name == name)
            return &letters->items[i];
    return letters->others && strchr(letters->shared, name) ? find_letter(letters->others, name)
                                                            : NULL;
}

static int parse_cluster(struct args *args, const struct letters *letters, const char *at,
                         void *target)
{
    for (; *at; at++) {
        const struct letter *letter = find_letter(letters, *at);
        if (!letter) {
            error_set(args->err, "invalid option -- '%c'", *at);
            if (!letters->tolerant)
                return -1;
            args_note(args, "%s", args->err->text);
            continue;
        }
        const char *value = NULL;
        if (letter->shape != LETTER_FLAG) {
            if (!at[1] && args->next == args->count)
                return error_set(args->err, "option requires an argument -- '%c'", *at);
            value = at[1] ? at + 1 : args->items[args->next++];
        }
        if (parse_letter(args, letter, value, target) < 0)
            return error_prefix(args->err, "option -%c", letter->name);
        if (value)
            break;
    }
    return 0;
}

/* Returns the letters after an argument's dashes, which are none for the separator; else NULL. */
static const char *option_letters(const struct args *args, const char *arg)
{
    const char *at = arg;
    bool typographic = false;
    while (arg_is_option(at)) {
        typographic = typographic || *at != '-';
        at += *at == '-' ? 1 : typographic_dash_bytes(at);
    }
    if (typographic) {
        args_note(args, "reading '%s' as '%s%s': its dash is typographic", arg, *at ? "-" : "--",
                  at);
        return at;
    }
    if (strcmp(arg, "--") == 0)
        return at;
    if (strcmp(arg, "--help") == 0 || strcmp(arg, "--version") == 0)
        return at[0] == 'h' ? "h" : "V";
    return arg[0] == '-' && arg[1] ? arg + 1 : NULL;
}

int args_parse(struct args *args, const struct letters *letters, void *target)
{
    while (args->next < args->count) {
        const char *arg = args->items[args->next++];
        const char *at = option_letters(args, arg);
        if (!at && arg[0])
            args_note(args, "'%s' is not an option, and is ignored", arg);
        else if (at && !*at)
            return 0;
        else if (at && parse_cluster(args, letters, at, target) < 0)
            return -1;
    }
    return 0;
}

void letters_print_help(FILE *to, const struct letters *letters)
{
    for (const struct letter *l = letters->items; l < letters->items + letters->count; l++)
        if (l->help)
            (void)fprintf(to, "  -%c %-17s %s\n", l->name, l->value ? l->value : "", l->help);
}

PARSER(letter_flag)
{
    *(bool *)field = true;
    return 0;
}

PARSER(letter_count)
{
    int64_t value = 0;
    if (args_number(args, text, letter->min, letter->max, &value) < 0)
        return -1;
    *(uint64_t *)field = (uint64_t)value;
    return 0;
}

PARSER(letter_optional)
{
    int64_t value = 0;
    if (args_number(args, text, letter->min, letter->max, &value) < 0)
        return -1;
    *(struct opt_u64 *)field = value > letter->min ? known_u64((uint64_t)value) : UNKNOWN_U64;
    return 0;
}

PARSER(letter_string)
{
    if (letter->max > 0 && strlen(text) >= (size_t)letter->max)
        return error_set(args->err, "the value is longer than %" PRId64 " bytes", letter->max - 1);
    *(const char **)field = text;
    return 0;
}

PARSER(letter_text)
{
    if (strlen(text) >= (size_t)letter->max)
        return error_set(args->err, "'%.40s' is longer than %" PRId64 " bytes", text,
                         letter->max - 1);
    memcpy(field, text, strlen(text) + 1);
    return 0;
}

PARSER(letter_family)
{
    enum family family = FAMILY_ANY;
    if (strchr(text, '6'))
        family = FAMILY_IPV6;
    else if (strstr(text, "inet") || strstr(text, "INET") || strchr(text, '4'))
        family = FAMILY_IPV4;
    else if (!strstr(text, "unspec") && !strstr(text, "UNSPEC") && !strchr(text, '0'))
        args_note(args, "'%s' is not an address family, so either may be used", text);
    *(enum family *)field = family;
    return 0;
}

PARSER(letter_version)
{
    *(enum family *)field = letter->name == '6' ? FAMILY_IPV6 : FAMILY_IPV4;
    return 0;
}

PARSER(letter_port)
{
    int64_t port = 0;
    const struct servent *service = arg_is_number(text) ? NULL : getservbyname(text, NULL);
    if (service)
        port = ntohs((uint16_t)service->s_port);
    else if (args_number(args, text, 0, UINT16_MAX, &port) < 0)
        return -1;
    *(uint64_t *)field = (uint64_t)port;
    return 0;
}

const char *family_constant_name(enum family family)
{
    static const char *const names[] = { "AF_UNSPEC", "AF_INET", "AF_INET6" };
    return names[family];
}

int family_constant(enum family family)
{
    static const int numbers[] = { AF_UNSPEC, AF_INET, AF_INET6 };
    return numbers[family];
}
