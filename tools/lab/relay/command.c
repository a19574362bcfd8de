#include "relay.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMAND_MAX_BYTES = 2048 };

uint64_t command_parse_number(const char *text)
{
    char *end;
    const uint64_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end != '\0')
        errx(2, "'%s' is not a whole number", text);
    return value;
}

static void set_lane(struct relay *relay, char *words)
{
    const uint64_t index = command_parse_number(strsep(&words, " "));
    if (index >= LANE_COUNT)
        errx(2, "there is no lane %" PRIu64, index);
    struct lane *lane = &relay->lanes[index];
    while (words) {
        char *value = strsep(&words, " ");
        const char *name = strsep(&value, "=");
        if (!value || !settings_set(&lane->settings, name, command_parse_number(value)))
            errx(2, "'%s' is not SETTING=NUMBER", name);
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", lane->passed_frames, lane->overflowed_frames,
           lane->lost_frames);
}

bool command_obey(struct relay *relay)
{
    char line[COMMAND_MAX_BYTES];
    if (!fgets(line, sizeof line, stdin))
        return false;
    line[strcspn(line, "\n")] = '\0';
    if (strcmp(line, "late") == 0)
        printf("%" PRIu64 " %" PRIu64 "\n", relay->late_ns, relay->worst_late_ns);
    else
        set_lane(relay, line);
    return fflush(stdout) == 0;
}
