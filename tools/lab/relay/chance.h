/* Seeded randomness: a stream of draws, and values that depend only on a seed and the time. */
#ifndef LAB_RELAY_CHANCE_H
#define LAB_RELAY_CHANCE_H

#include <stdbool.h>
#include <stdint.h>

enum { MILLION = 1000 * 1000 };

/* Keeps apart the things that follow from one seed. */
enum chance_use { USE_WANDER = 1, USE_OUTAGE, USE_JITTER, USE_OTHERS, USE_PATH };

/* The next draw, from 0 up to 1. */
double chance_draw(uint64_t *state);

bool chance_happens(uint64_t *state, uint64_t chance_ppm);

/* From 0 up to 1, and always the same for the same arguments. */
double chance_at(uint64_t seed, enum chance_use use, uint64_t index);

/* From 0 up to 1: takes a new value once a period, and moves there in a straight line. */
double chance_drift(uint64_t seed, enum chance_use use, uint64_t now_ns, uint64_t period_ns);

#endif
