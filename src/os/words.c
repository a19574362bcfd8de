#include "os/words.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

const char *next_word(const char *word)
{
    word += strcspn(word, " \t\n");
    return word + strspn(word, " \t");
}

bool word_is(const char *word, const char *name)
{
    const size_t length = strcspn(word, " \t\n");
    return length == strlen(name) && memcmp(word, name, length) == 0;
}

bool word_among(const char *name, const char *words)
{
    while (*words && !word_is(words, name))
        words = next_word(words);
    return *words;
}

void word_without_unit(char *to, size_t size, const char *device)
{
    size_t length = strlen(device);
    while (length && isdigit((unsigned char)device[length - 1]))
        length--;
    text_format(to, size, "%.*s", (int)length, device);
}
