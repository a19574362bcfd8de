/* The whole link, and the commands that change it. */
#ifndef LAB_RELAY_RELAY_H
#define LAB_RELAY_RELAY_H

#include "lane.h"

enum { LANE_COUNT = 2 };

/* Lane i reads from port i and writes to the other. */
struct relay {
    int ports[LANE_COUNT];
    uint64_t origin_ns;     /* times count from here, so that a seed gives the same outages */
    uint64_t expected_ns;   /* what the clock should next show, if the relay is not held up */
    uint64_t late_ns;       /* the sum of the times for which it was */
    uint64_t worst_late_ns; /* and the longest */
    struct lane lanes[LANE_COUNT];
};

/* Exits with a message unless `text` is a whole number. */
uint64_t command_parse_number(const char *text);

/* Reads and answers one line of standard input. Returns false at the end of input. */
bool command_obey(struct relay *relay);

#endif
