/* Numbers and short texts as reports print them. */
#ifndef NETPROOF_REPORT_FIGURES_H
#define NETPROOF_REPORT_FIGURES_H

#include "base/units.h"
#include "model/summary.h"

/* Like a phrase, with room for host names. */
struct sentence {
    char text[1024];
};

struct sentence sentence_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Appends `item`, after `separator` unless it is the first. An empty item is left out. */
void sentence_join(struct sentence *list, const char *separator, const char *item);

/* Adds the value to a list, between two pieces of text, if it is known. */
void sentence_add(struct sentence *list, const char *before, struct phrase (*format)(uint64_t),
                  struct opt_u64 value, const char *after);

struct display_unit {
    const char *name;
    double size; /* in bits per second, nanoseconds, bytes or whatever is counted */
};

/* Gives NULL for empty text and "auto". */
int rate_unit_parse(const char *text, const struct display_unit **unit, struct error *err);
/* `chosen`, or if that is NULL the unit that suits the rate. */
struct display_unit rate_unit(const struct display_unit *chosen, double bits_per_second);
struct display_unit time_unit(double ns);

/* At least three significant digits: 0.0412, 9.41, 941.5, 13,900. */
struct phrase number_in(struct display_unit unit, double value);
/* The number and the unit's name. */
struct phrase amount_in(struct display_unit unit, double value);
/* These give "-" for what is unknown. */
struct phrase opt_number_in(struct display_unit unit, struct opt_f64 value);
struct phrase opt_percent(struct opt_f64 share);
struct phrase opt_phrase(struct phrase (*format)(uint64_t), struct opt_u64 value);

/* "±0.4%", or nothing without an interval. */
struct phrase margin_of(const struct estimate *estimate);
/* "40.6 to 41.0", or "-". */
struct phrase interval_in(struct display_unit unit, const struct estimate *estimate);

/* The number that a VALUE field describes in `object`. */
struct opt_f64 field_number(const struct field *field, const void *object);

/* The nearest value from 0 to 1; NaN gives 0. */
double unit_clamp(double fraction);

#endif
