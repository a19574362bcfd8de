#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Returns the length of the UTF-8 sequence at `at`, or 0 if it is invalid. */
static size_t decode(const unsigned char *at, uint32_t *point)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    if (at[0] < 0x80) {
        *point = at[0];
        return 1;
    }
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    const size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    *point = at[0] & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (at[i] & 0x3fU);
    }
    const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

static bool steers_display(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

/* Never writes ahead of where it reads, so `to` may be `from`. */
void text_copy(char *to, size_t size, const char *from)
{
    size_t used = 0;
    while (*from) {
        uint32_t point = 0;
        const size_t length = decode((const unsigned char *)from, &point);
        const bool kept = length > 0 && !steers_display(point);
        const size_t written = kept ? length : 1;
        if (used + written >= size)
            break;
        memmove(to + used, kept ? from : "?", written);
        used += written;
        from += length > 0 ? length : 1;
    }
    to[used] = '\0';
}

void text_vformat(char *to, size_t size, const char *format, va_list args)
{
    if (vsnprintf(to, size, format, args) < 0)
        to[0] = '\0';
    text_copy(to, size, to);
}

void text_format(char *to, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vformat(to, size, format, args);
    va_end(args);
}

void text_append(char *to, size_t size, const char *format, ...)
{
    const size_t used = strlen(to);
    va_list args;
    va_start(args, format);
    text_vformat(to + used, size - used, format, args);
    va_end(args);
}

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list args;
    va_start(args, format);
    text_vformat(phrase.text, sizeof phrase.text, format, args);
    va_end(args);
    return phrase;
}
