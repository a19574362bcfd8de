#include "os/linux/proc.h"

#include <stdio.h>
#include <stdlib.h>

#include "os/convert_linux.h"

char *proc_read(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    (void)fclose(file);
    return text;
}

struct opt_u64 proc_read_number(const char *path, size_t position)
{
    char *text = proc_read(path);
    const struct opt_u64 number = proc_number(text, position);
    free(text);
    return number;
}
