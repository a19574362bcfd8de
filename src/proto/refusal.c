#include "proto/refusal.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "model/spec.h"

bool refusal_is_too_long(const char *text)
{
    return strstr(text, "(" REFUSAL_TOO_LONG ")") != NULL;
}

bool refusal_is_no_room(const char *text)
{
    return strstr(text, "(" REFUSAL_NO_ROOM) != NULL;
}

bool refusal_is_busy(const char *text)
{
    return refusal_is_no_room(text) || strstr(text, REFUSAL_BUSY) != NULL;
}

struct opt_u64 refusal_rate_limit(const char *text)
{
    const char *const found = strstr(text, REFUSAL_UNPACED);
    struct opt_u64 limit = UNKNOWN_U64;
    struct error ignored;
    if (found) {
        const char *const rate = found + strlen(REFUSAL_UNPACED);
        limit.known = parse_quantity(phrase_of("%.*s", (int)strcspn(rate, "("), rate).text,
                                     QUANTITY_RATE, 1, SPEC_MAX_RATE, &limit.value, &ignored) == 0;
    }
    return limit;
}
