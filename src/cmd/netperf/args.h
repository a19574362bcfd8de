/* The arguments of netperf's command lines: single letters, comma pairs and lenient numbers. */
#ifndef NETPROOF_CMD_NETPERF_ARGS_H
#define NETPROOF_CMD_NETPERF_ARGS_H

#include <stdio.h>

#include "base/error.h"
#include "model/result.h"

struct args {
    const char *program;
    char *const *items; /* without the program's name */
    size_t count;
    size_t next;
    FILE *notes; /* for what was read differently from how it was typed */
    struct error *err;
};

struct letter;

/* Stores one value, or one half of a pair, in its field. `text` is NULL for a flag. */
typedef int letter_parser(struct args *args, const struct letter *letter, const char *text,
                          void *field);

/* Begins the definition of one. */
#define PARSER(name)                                                                               \
    int name(struct args *args __attribute__((unused)),                                            \
             const struct letter *letter __attribute__((unused)),                                  \
             const char *text __attribute__((unused)), void *field __attribute__((unused)))

enum letter_shape {
    LETTER_FLAG,
    LETTER_VALUE,
    LETTER_BOTH,  /* a,b where a alone sets both */
    LETTER_FIRST, /* a,b where a alone sets the first */
};

struct letter_half {
    letter_parser *parse; /* NULL to ignore it */
    size_t offset;
};

struct letter {
    char name;
    enum letter_shape shape;
    const char *value; /* its name in help */
    const char *help;  /* NULL keeps it out of the help */
    struct letter_half halves[2];
    int64_t min;
    int64_t max;
};

struct letters {
    const struct letter *items;
    size_t count;
    const char *absent; /* letters of the table that do not apply here; may be NULL */
    bool tolerant;      /* an unknown letter draws a note, where otherwise it is an error */
    const struct letters *others; /* may be NULL; of these, the `shared` ones apply too */
    const char *shared;
};

/* Reads up to and including "--", or to the end. */
int args_parse(struct args *args, const struct letters *letters, void *target);
/* The next argument, taken only if `wanted` says so; else NULL. */
const char *args_take_if(struct args *args, bool (*wanted)(const char *arg));
bool arg_is_option(const char *arg);
bool arg_is_number(const char *arg);
/* Skips a hyphen or a typographic dash, and returns whether there was one. */
bool arg_skip_minus(struct args *args, const char **text);

void args_note(const struct args *args, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void letters_print_help(FILE *to, const struct letters *letters);

/* netperf's number: leading digits, scaled by any of K, M, G (2^10 and so on), k, m and g. */
int args_number(struct args *args, const char *text, int64_t min, int64_t max, int64_t *value);

letter_parser letter_flag;     /* bool */
letter_parser letter_count;    /* uint64_t */
letter_parser letter_optional; /* struct opt_u64; unknown at the row's `min` or below */
letter_parser letter_string;   /* const char *; only for a whole value */
letter_parser letter_text;     /* char[max] */
letter_parser letter_family;   /* enum family, from its name */
letter_parser letter_version;  /* enum family, from the letter 4 or 6 itself */
letter_parser letter_port;     /* uint64_t, from a number or a service's name */

/* AF_UNSPEC, AF_INET or AF_INET6, by name and by number. */
const char *family_constant_name(enum family family);
int family_constant(enum family family);

#endif
