#include "chance.h"

/* The constants are those of the SplitMix64 generator. */
static const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);

static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static double fraction(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

double chance_draw(uint64_t *state)
{
    *state += step;
    return fraction(scramble(*state));
}

bool chance_happens(uint64_t *state, uint64_t chance_ppm)
{
    return chance_ppm != 0 && chance_draw(state) * MILLION < (double)chance_ppm;
}

double chance_at(uint64_t seed, enum chance_use use, uint64_t index)
{
    return fraction(scramble(scramble(seed * step + use) + index * step));
}

double chance_drift(uint64_t seed, enum chance_use use, uint64_t now_ns, uint64_t period_ns)
{
    const uint64_t index = now_ns / period_ns;
    const double progress = (double)(now_ns % period_ns) / (double)period_ns;
    return chance_at(seed, use, index) * (1 - progress) +
           chance_at(seed, use, index + 1) * progress;
}
