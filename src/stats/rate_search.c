#include "stats/rate_search.h"

#define FIRST_RATE 2e6
/* A step past the limit offers at most this many times what arrives, for a fraction of a second. */
#define GROWTH 3.0
/* Just under the limit, so that no queue builds and the control connection has room. */
#define HEADROOM 0.995
enum { MAX_STEPS = 20 };

struct rate_search rate_search_begin(struct opt_f64 ceiling)
{
    const double top = f64_or(ceiling, INFINITY) * HEADROOM;
    return (struct rate_search){ .next = fmin(FIRST_RATE, top), .ceiling = top, .kept = 1 };
}

static double arrived_share(struct rate_step step)
{
    return fmin(1, step.delivered / step.sent);
}

/* By how much chance, or one datagram more or less, could move a step's share. */
static double noise(struct rate_step step)
{
    const double share = arrived_share(step);
    const double count = fmax(1, (double)step.datagrams);
    return 0.005 + 1 / count + 2 * sqrt(share * (1 - share) / count);
}

static void rise_from(struct rate_search *search, double offered)
{
    search->overload = (struct rate_step){ 0 };
    search->done |= offered >= search->ceiling;
    search->next = fmin(offered * GROWTH, search->ceiling);
}

/* What gets through an overloaded path is its capacity, unless a lower rate loses just as much. */
static void check_overload(struct rate_search *search, struct rate_step step)
{
    const struct rate_step overload = search->overload;
    const double share = arrived_share(step);
    search->kept = share;
    if (share <= arrived_share(overload) + noise(step) && share < 1 - noise(step)) {
        rise_from(search, overload.sent / HEADROOM);
        return;
    }
    /* Loss within the noise is not made up for: that could overshoot. */
    search->next =
        fmin(overload.sent, overload.delivered / (share < 1 - noise(step) ? share : 1) * HEADROOM);
    search->done = true;
}

void rate_search_add(struct rate_search *search, struct rate_step step)
{
    const double offered = search->next;
    if (++search->steps == MAX_STEPS || step.delivered <= 0 || step.sent <= 0) {
        search->next = search->steps == 1 ? offered : offered / GROWTH;
        search->done = true;
    } else if (search->overload.sent > 0) {
        check_overload(search, step);
    } else if (arrived_share(step) < search->kept - noise(step)) {
        search->overload = step;
        search->next = step.delivered * 0.9;
    } else if (step.sent < offered / 2) {
        search->done = true; /* the sender itself can do no more */
    } else {
        rise_from(search, offered);
    }
}
