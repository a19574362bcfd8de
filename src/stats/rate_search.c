#include "stats/rate_search.h"

#define FIRST_RATE 2e6
/* A step past the limit offers at most this many times what arrives, for a fraction of a second. */
#define GROWTH 3.0
/* Just under the measured limit, so that no queue builds. */
#define HEADROOM 0.995
enum { MAX_STEPS = 18 };

struct rate_search rate_search_begin(struct opt_f64 ceiling)
{
    const double top = f64_or(ceiling, 0);
    return (struct rate_search){ .next = top > 0 ? fmin(FIRST_RATE, top) : FIRST_RATE,
                                 .ceiling = top };
}

void rate_search_add(struct rate_search *search, struct rate_step step)
{
    const double offered = search->next;
    const double kept = 1 - search->floor_loss;
    /* A short, slow step holds few datagrams, and one more or less must not decide. */
    const double tolerance = search->bounded ? 0.01 : offered < 2e7 ? 0.15 : 0.04;
    const bool arrived = step.delivered >= step.sent * kept * (1 - tolerance);
    search->done = ++search->steps == MAX_STEPS || step.delivered <= 0;
    if (search->done) {
        search->next = search->passed > 0 ? search->passed : offered;
    } else if (!arrived) {
        /* What gets through an overloaded path is its capacity. Try that next. */
        const double capacity = step.delivered / kept * HEADROOM;
        const bool loses_anyway = search->bounded && step.loss_share > search->floor_loss &&
                                  step.delivered < offered * 0.97 && search->passed == 0;
        search->floor_loss = loses_anyway ? step.loss_share : search->floor_loss;
        search->done = search->bounded && capacity <= search->passed;
        search->next = loses_anyway ? offered * GROWTH : fmax(capacity, search->passed);
        search->bounded = !loses_anyway;
    } else if (step.sent < offered * 0.9 || search->bounded ||
               (search->ceiling > 0 && offered >= search->ceiling)) {
        search->done = true;
    } else {
        search->passed = offered;
        search->floor_loss = fmax(search->floor_loss, fmin(step.loss_share, tolerance));
        search->next =
            search->ceiling > 0 ? fmin(offered * GROWTH, search->ceiling) : offered * GROWTH;
    }
}
