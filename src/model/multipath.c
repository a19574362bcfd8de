#include "model/multipath.h"

#include <string.h>

/* A route with less cannot lift the rate noticeably above what the other cards carry. */
#define BUSY_SHARE 0.005

static bool same_route(const struct subflow *a, const struct subflow *b)
{
    return strcmp(a->local_address, b->local_address) == 0 &&
           strcmp(a->remote_address, b->remote_address) == 0;
}

/* Returns the subflow's bytes, which for now are what its route's share grows by. */
static double add_subflow(struct multipath *all, const struct subflow *subflow)
{
    const double bytes =
        (double)u64_or(subflow->acked_bytes, 0) + (double)u64_or(subflow->received_bytes, 0);
    size_t i = 0;
    while (i < all->route_count && !same_route(all->routes[i].first, subflow))
        i++;
    if (i == all->route_count && i < MULTIPATH_MAX_ROUTES)
        all->routes[all->route_count++].first = subflow;
    if (i < all->route_count)
        all->routes[i].share += bytes;
    all->subflows++;
    return bytes;
}

static bool card_is_counted(const struct multipath *all, size_t route)
{
    for (size_t i = 0; i < route; i++)
        if (all->routes[i].share >= BUSY_SHARE &&
            strcmp(all->routes[i].first->device, all->routes[route].first->device) == 0)
            return true;
    return false;
}

struct multipath multipath_of(const struct observation *seen)
{
    struct multipath all = { 0 };
    double bytes = 0;
    for (size_t f = 0; f < seen->flow_count; f++) {
        all.fallen_back_flows += seen->flows[f].fell_back == ANSWER_YES;
        for (size_t i = 0; i < seen->flows[f].subflow_count; i++)
            bytes += add_subflow(&all, &seen->flows[f].subflows[i]);
    }
    bool speeds_known = true;
    for (size_t i = 0; i < all.route_count; i++) {
        const struct opt_u64 speed = all.routes[i].first->link_bits_per_second;
        all.routes[i].share /= fmax(bytes, 1);
        if (all.routes[i].share < BUSY_SHARE)
            continue;
        all.busy_route_count++;
        speeds_known = speeds_known && speed.known;
        all.cards_bits_per_second += card_is_counted(&all, i) ? 0 : (double)speed.value;
    }
    if (!speeds_known)
        all.cards_bits_per_second = 0;
    return all;
}
