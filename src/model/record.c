#include "model/record.h"

#include <stdlib.h>
#include <string.h>

#include "model/spec.h"

DEFINE_NAMES(answer, NULL, "no", "yes");

const char *name_of(const struct names *names, unsigned value)
{
    return value < names->count && names->items[value] ? names->items[value] : "unknown";
}

bool name_find(const struct names *names, const char *name, unsigned *value)
{
    for (unsigned i = 0; i < names->count; i++) {
        if (names->items[i] && strcmp(names->items[i], name) == 0) {
            *value = i;
            return true;
        }
    }
    return false;
}

const char *field_name(const struct field *field, const void *member)
{
    const char *const values = field->names->values;
    for (unsigned i = 0; i < field->names->count; i++)
        if (memcmp(member, values ? values + i * field->size : (const char *)&i, field->size) == 0)
            return field->names->items[i];
    return NULL;
}

bool field_set_name(const struct field *field, void *member, const char *name)
{
    const char *const values = field->names->values;
    unsigned i = 0;
    if (!name_find(field->names, name, &i))
        return false;
    memcpy(member, values ? values + i * field->size : (const char *)&i, field->size);
    return true;
}

static void *pointer_at(const char *member)
{
    void *pointer = NULL;
    memcpy(&pointer, member, sizeof pointer);
    return pointer;
}

void *field_items(const struct field *field, const void *object, size_t *count)
{
    char *const member = (char *)object + field->offset;
    if (field->type == FIELD_LIST) {
        memcpy(count, (const char *)object + field->count_offset, sizeof *count);
        return pointer_at(member);
    }
    *count = field->type == FIELD_ENDS ? END_COUNT : field->type == FIELD_RECORD;
    return member;
}

void record_free(const struct record *record, void *object)
{
    for (size_t i = 0; i < record->field_count; i++) {
        const struct field *const field = &record->fields[i];
        size_t count = 0;
        char *const items = field_items(field, object, &count);
        for (size_t item = 0; item < count; item++)
            record_free(field->record, items + item * field->record->size);
        if (field->type == FIELD_LIST || field->type == FIELD_HISTOGRAM)
            free(pointer_at((char *)object + field->offset));
    }
    memset(object, 0, record->size);
}
