#include "settings.h"

#include <stddef.h>
#include <string.h>

#define ROW(name) { #name, offsetof(struct lane_settings, name) },
static const struct {
    const char *name;
    size_t offset;
} rows[] = { LANE_SETTINGS(ROW) };

bool settings_set(struct lane_settings *settings, const char *name, uint64_t value)
{
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(name, rows[i].name) == 0) {
            memcpy((char *)settings + rows[i].offset, &value, sizeof value);
            return true;
        }
    }
    return false;
}
