/* Option tables. One row drives parsing, range checks, help and completion. */
#ifndef NETPROOF_CMD_OPTIONS_H
#define NETPROOF_CMD_OPTIONS_H

#include "base/units.h"
#include "model/record.h"

struct option_def;

/* Stores `text` in `field`, which is the group's struct plus the row's offset. */
typedef int option_parser(const struct option_def *def, const char *text, void *field,
                          struct error *err);

struct option_def {
    const char *name;  /* without dashes; NULL for a letter alone */
    char letter;       /* or 0 */
    const char *value; /* its name in help, such as "SIZE"; NULL for a flag. "FILE" completes. */
    const char *help;
    option_parser *parse;
    size_t offset;
    enum quantity quantity; /* for the two quantity parsers */
    uint64_t min;
    uint64_t max;                /* for option_text: the size of the array */
    const struct names *choices; /* for option_choice */
};

/* For a row: the kind of quantity that it takes, and its limits. */
#define RANGE(kind, least, most) .quantity = QUANTITY_##kind, .min = (least), .max = (most)

option_parser option_flag;         /* bool */
option_parser option_switch;       /* an enum: the row's `max` for yes, its `min` for no */
option_parser option_quantity;     /* uint64_t */
option_parser option_opt_quantity; /* struct opt_u64 */
option_parser option_choice;       /* an enum */
option_parser option_text;         /* char[max] */
option_parser option_string;       /* const char *, pointing into the arguments */

struct option_group {
    const char *title;
    const struct option_def *options;
    size_t count;
};

/* clang-format off */
#define OPTION_GROUP(title, rows) { (title), (rows), COUNT_OF(rows) }
/* clang-format on */

/* NULL, with a suggestion in `err`, if the group has no option of this name. */
const struct option_def *option_find(const struct option_group *group, const char *name,
                                     struct error *err);
/* As it is typed: "--port", or "-4". */
struct phrase option_spelling(const struct option_def *def);
/* `target` is the group's struct. A flag takes NULL, or yes or no in their usual spellings. */
int option_apply(const struct option_def *def, const char *text, void *target, struct error *err);

#endif
