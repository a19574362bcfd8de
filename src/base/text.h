/* Bounded text. Every function leaves valid UTF-8 with no control characters, cut to fit. */
#ifndef NETPROOF_BASE_TEXT_H
#define NETPROOF_BASE_TEXT_H

#include <stdarg.h>
#include <stddef.h>

/* Control characters, direction overrides and invalid bytes each become '?'. */
void text_copy(char *to, size_t size, const char *from);
void text_format(char *to, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void text_vformat(char *to, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));
void text_append(char *to, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define TEXT_COPY(array, from) text_copy((array), sizeof(array), (from))
#define TEXT_FORMAT(array, ...) text_format((array), sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append((array), sizeof(array), __VA_ARGS__)

/* A few words returned by value: printf("%s", format_rate(rate).text). */
struct phrase {
    char text[64];
};

struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
