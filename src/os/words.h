/* Words between blanks, as kernels print them. A word ends at a blank or at the end of its line. */
#ifndef NETPROOF_OS_WORDS_H
#define NETPROOF_OS_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Stays on the line: at its end the word is empty. */
const char *next_word(const char *word);
bool word_is(const char *word, const char *name);
/* `words` is one line, without a newline. */
bool word_among(const char *name, const char *words);
/* Copies a device's name without its unit number: e1000g0 gives e1000g. */
void word_without_unit(char *to, size_t size, const char *device);

#endif
