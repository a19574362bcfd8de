/* What the libFuzzer targets share. */
#ifndef NETPROOF_TESTS_FUZZ_H
#define NETPROOF_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FUZZ_MAX_WORDS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(int condition)
{
    if (!condition)
        abort();
}

/* A message says something, and nothing that could steer a terminal. */
static inline void require_printable(const char *message)
{
    require(message[0] != '\0');
    for (const char *at = message; *at; at++)
        require((unsigned char)*at >= ' ' && *at != '\177');
}

static inline FILE *sink(void)
{
    static FILE *null;
    if (!null)
        null = fopen("/dev/null", "w");
    require(null != NULL);
    return null;
}

/* The input with a NUL after it; the caller frees it. */
static inline char *text_of(const uint8_t *data, size_t size)
{
    char *const text = calloc(1, size + 1);
    require(text != NULL);
    return memcpy(text, data, size);
}

/* Cuts the text into arguments, one a line. */
static inline size_t split_lines(char *text, char *words[FUZZ_MAX_WORDS])
{
    size_t count = 0;
    while (*text && count < FUZZ_MAX_WORDS) {
        words[count++] = text;
        text += strcspn(text, "\n");
        if (*text)
            *text++ = '\0';
    }
    return count;
}

#endif
