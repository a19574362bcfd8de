#include "base/typo.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"

enum { WORD_MAX_BYTES = 48 };

size_t typographic_dash_bytes(const char *text)
{
    static const char *const dashes[] = { "\u2010", "\u2011", "\u2012", "\u2013", "\u2014",
                                          "\u2015", "\u2212", "\ufe58", "\ufe63", "\uff0d" };
    for (size_t i = 0; i < COUNT_OF(dashes); i++)
        if (strncmp(text, dashes[i], strlen(dashes[i])) == 0)
            return strlen(dashes[i]);
    return 0;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each cost one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint64_t cost[WORD_MAX_BYTES + 1][WORD_MAX_BYTES + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = min_u64(min_u64(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = min_u64(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return (size_t)cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *best, const char *name)
{
    const size_t typed_length = strlen(best->typed);
    const size_t name_length = strlen(name);
    if (typed_length > WORD_MAX_BYTES || name_length > WORD_MAX_BYTES)
        return;
    const size_t allowed = typed_length < 5 ? 1 : 2;
    size_t distance = edit_distance(best->typed, typed_length, name, name_length);
    if (distance > allowed && typed_length >= 3 && strncmp(name, best->typed, typed_length) == 0)
        distance = allowed;
    if (distance <= allowed && (!best->name || distance < best->distance)) {
        best->name = name;
        best->distance = distance;
    }
}
