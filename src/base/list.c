#include "base/list.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The capacity is implied: the count rounded up to a power of two. */
void *list_grow(void *items, size_t *count, size_t item_bytes)
{
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    if ((*count & (*count - 1)) == 0) {
        const size_t capacity = *count == 0 ? 1 : *count * 2;
        if (capacity > SIZE_MAX / item_bytes)
            return NULL;
        char *const moved = realloc(array, capacity * item_bytes);
        if (!moved)
            return NULL;
        array = moved;
        memcpy(items, &array, sizeof array);
    }
    return memset(array + (*count)++ * item_bytes, 0, item_bytes);
}
