#include "cmd/netperf/words.h"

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

void words_note(const struct words *words, const char *format, ...)
{
    char text[ERROR_TEXT_BYTES];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    (void)fprintf(words->notes, "%s: %s\n", words->program, text);
}

bool word_is_option(const char *word)
{
    return word[0] == '-' || typographic_dash_bytes(word) > 0;
}

bool word_is_number(const char *word)
{
    return isdigit((unsigned char)word[0]);
}

bool word_skip_minus(struct words *words, const char **text)
{
    const size_t dash_bytes = typographic_dash_bytes(*text);
    if (dash_bytes > 0)
        words_note(words, "reading the typographic dash in '%s' as '-'", *text);
    const size_t skip = **text == '-' ? 1 : dash_bytes;
    *text += skip;
    return skip > 0;
}

const char *words_take_if(struct words *words, bool (*wanted)(const char *word))
{
    if (words->next == words->count || !wanted(words->items[words->next]))
        return NULL;
    return words->items[words->next++];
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

int words_number(struct words *words, const char *text, int64_t min, int64_t max, int64_t *value)
{
    const char *digits = text + strspn(text, " \t+");
    const bool negative = word_skip_minus(words, &digits);
    if (!word_is_number(digits))
        return error_set(words->err, "'%s' is not a number", text);
    char *rest = NULL;
    const uint64_t whole = strtoull(digits, &rest, 10);
    uint64_t magnitude = 0;
    const bool huge =
        __builtin_mul_overflow(whole, scale_of(rest), &magnitude) || magnitude > INT64_MAX;
    *value = huge ? 0 : negative ? -(int64_t)magnitude : (int64_t)magnitude;
    if (huge || *value < min || *value > max)
        return error_set(words->err, "'%s' is outside the range %" PRId64 " to %" PRId64, text, min,
                         max);
    if (rest[0] == '.' && word_is_number(rest + 1 + strspn(rest + 1, "0"))) {
        if (whole == 0)
            return error_set(words->err, "'%s' is not a whole number, and would count as 0", text);
        words_note(words, "'%s' is read as %" PRId64 ", since netperf has no fractions", text,
                   *value);
    }
    return 0;
}

static int parse_half(struct words *words, const struct letter *letter, size_t half,
                      const char *text, void *target)
{
    const struct letter_half *own = &letter->halves[half];
    return own->parse ? own->parse(words, letter, text, (char *)target + own->offset) : 0;
}

static int parse_pair(struct words *words, const struct letter *letter, const char *text,
                      void *target)
{
    const size_t length = strcspn(text, ",");
    char first[HALF_BYTES];
    if (length >= sizeof first)
        return error_set(words->err, "the value is longer than %d bytes", HALF_BYTES - 1);
    memcpy(first, text, length);
    first[length] = '\0';
    const char *second = text[length] ? text + length + 1 : "";
    if (!first[0] && !second[0])
        return error_set(words->err, "the value is empty");
    if (first[0] && parse_half(words, letter, 0, first, target) < 0)
        return -1;
    if (second[0])
        return parse_half(words, letter, 1, second, target);
    if (text[length] || letter->shape != LETTER_BOTH)
        return 0;
    return parse_half(words, letter, 1, first, target);
}

static int parse_letter(struct words *words, const struct letter *letter, const char *text,
                        void *target)
{
    if (letter->shape == LETTER_BOTH || letter->shape == LETTER_FIRST)
        return parse_pair(words, letter, text, target);
    if (parse_half(words, letter, 0, text, target) < 0)
        return -1;
    return parse_half(words, letter, 1, text, target);
}

static const struct letter *find_letter(const struct letters *letters, char name)
{
    if (letters->absent && strchr(letters->absent, name))
        return NULL;
    for (size_t i = 0; i < letters->count; i++)
        if (letters->items[i].name == name)
            return &letters->items[i];
    return NULL;
}

static int parse_cluster(struct words *words, const struct letters *letters, const char *at,
                         void *target)
{
    for (; *at; at++) {
        const struct letter *letter = find_letter(letters, *at);
        if (!letter) {
            error_set(words->err, "invalid option -- '%c'", *at);
            if (!letters->tolerant)
                return -1;
            words_note(words, "%s", words->err->text);
            continue;
        }
        const char *value = NULL;
        if (letter->shape != LETTER_FLAG) {
            if (!at[1] && words->next == words->count)
                return error_set(words->err, "option requires an argument -- '%c'", *at);
            value = at[1] ? at + 1 : words->items[words->next++];
        }
        if (parse_letter(words, letter, value, target) < 0)
            return error_prefix(words->err, "option -%c", letter->name);
        if (value)
            break;
    }
    return 0;
}

/* Returns the letters after a word's dashes, which are none for the separator; else NULL. */
static const char *option_letters(const struct words *words, const char *word)
{
    const char *at = word;
    bool typographic = false;
    while (word_is_option(at)) {
        typographic = typographic || *at != '-';
        at += *at == '-' ? 1 : typographic_dash_bytes(at);
    }
    if (typographic) {
        words_note(words, "reading '%s' as '%s%s': its dash is typographic", word, *at ? "-" : "--",
                   at);
        return at;
    }
    if (strcmp(word, "--") == 0)
        return at;
    if (strcmp(word, "--help") == 0 || strcmp(word, "--version") == 0)
        return at[0] == 'h' ? "h" : "V";
    return word[0] == '-' && word[1] ? word + 1 : NULL;
}

int words_parse(struct words *words, const struct letters *letters, void *target)
{
    while (words->next < words->count) {
        const char *word = words->items[words->next++];
        const char *at = option_letters(words, word);
        if (!at && word[0])
            words_note(words, "'%s' is not an option, and is ignored", word);
        else if (at && !*at)
            return 0;
        else if (at && parse_cluster(words, letters, at, target) < 0)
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

int letter_flag(struct words *words, const struct letter *letter, const char *text, void *field)
{
    (void)words, (void)letter, (void)text;
    *(bool *)field = true;
    return 0;
}

int letter_tally(struct words *words, const struct letter *letter, const char *text, void *field)
{
    (void)words, (void)letter, (void)text;
    ++*(uint64_t *)field;
    return 0;
}

int letter_count(struct words *words, const struct letter *letter, const char *text, void *field)
{
    int64_t value = 0;
    if (words_number(words, text, letter->min, letter->max, &value) < 0)
        return -1;
    *(uint64_t *)field = (uint64_t)value;
    return 0;
}

int letter_optional(struct words *words, const struct letter *letter, const char *text, void *field)
{
    int64_t value = 0;
    if (words_number(words, text, letter->min, letter->max, &value) < 0)
        return -1;
    *(struct opt_u64 *)field = value > letter->min ? known_u64((uint64_t)value) : UNKNOWN_U64;
    return 0;
}

int letter_string(struct words *words, const struct letter *letter, const char *text, void *field)
{
    if (letter->max > 0 && strlen(text) >= (size_t)letter->max)
        return error_set(words->err, "the value is longer than %" PRId64 " bytes", letter->max - 1);
    *(const char **)field = text;
    return 0;
}

int letter_text(struct words *words, const struct letter *letter, const char *text, void *field)
{
    if (strlen(text) >= (size_t)letter->max)
        return error_set(words->err, "'%.40s' is longer than %" PRId64 " bytes", text,
                         letter->max - 1);
    memcpy(field, text, strlen(text) + 1);
    return 0;
}

int letter_family(struct words *words, const struct letter *letter, const char *text, void *field)
{
    (void)letter;
    enum family family = FAMILY_ANY;
    if (strchr(text, '6'))
        family = FAMILY_IPV6;
    else if (strstr(text, "inet") || strstr(text, "INET") || strchr(text, '4'))
        family = FAMILY_IPV4;
    else if (!strstr(text, "unspec") && !strstr(text, "UNSPEC") && !strchr(text, '0'))
        words_note(words, "'%s' is not an address family, so either may be used", text);
    *(enum family *)field = family;
    return 0;
}

int letter_version(struct words *words, const struct letter *letter, const char *text, void *field)
{
    (void)words, (void)text;
    *(enum family *)field = letter->name == '6' ? FAMILY_IPV6 : FAMILY_IPV4;
    return 0;
}

int letter_port(struct words *words, const struct letter *letter, const char *text, void *field)
{
    (void)letter;
    int64_t port = 0;
    const struct servent *service = word_is_number(text) ? NULL : getservbyname(text, NULL);
    if (service)
        port = ntohs((uint16_t)service->s_port);
    else if (words_number(words, text, 0, UINT16_MAX, &port) < 0)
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
