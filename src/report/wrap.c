#include "report/wrap.h"

#include <string.h>

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0U) != 0x80U;
}

size_t text_columns(const char *text, size_t length)
{
    size_t columns = 0;
    for (size_t i = 0; i < length; i++)
        columns += starts_character(text[i]);
    return columns;
}

struct text_line text_tail(struct text_line line, size_t columns)
{
    size_t from = line.length;
    while (from > 0 && columns > 0)
        columns -= starts_character(line.text[--from]);
    return (struct text_line){ line.text + from, line.length - from };
}

static const char *after_columns(const char *text, size_t columns)
{
    for (; *text; text++)
        if (starts_character(*text) && columns-- == 0)
            break;
    return text;
}

static const char *end_of_word(const char *at, bool keep_commands)
{
    for (at += strspn(at, " "); *at && *at != ' '; at++) {
        const char *closing = keep_commands && *at == '`' ? strchr(at + 1, '`') : NULL;
        if (closing)
            at = closing;
    }
    return at;
}

struct text_line wrap_next(const char **text, size_t columns, bool keep_commands)
{
    const char *start = *text;
    const char *limit = after_columns(start, columns > 0 ? columns : 1);
    const char *end = end_of_word(start, keep_commands);
    if (end > limit && !(keep_commands && memchr(start, '`', (size_t)(limit - start))))
        end = limit;
    while (*end && end < limit && end_of_word(end, keep_commands) <= limit)
        end = end_of_word(end, keep_commands);
    *text = end + strspn(end, " ");
    return (struct text_line){ start, (size_t)(end - start) };
}
