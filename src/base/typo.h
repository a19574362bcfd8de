/* Slips of typing and pasting. */
#ifndef NETPROOF_BASE_TYPO_H
#define NETPROOF_BASE_TYPO_H

#include <stdbool.h>
#include <stddef.h>

/* Returns the length in bytes of the typographic dash that `text` starts with, or 0. */
size_t typographic_dash_bytes(const char *text);

/* Collects the name nearest to a mistyped word. `name` stays NULL while none is near enough. */
struct suggestion {
    const char *typed;
    const char *name;
    size_t distance;
};

void suggestion_consider(struct suggestion *best, const char *name);

#endif
