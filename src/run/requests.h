/* The requests that one flow has in flight. Pure. */
#ifndef NETPROOF_RUN_REQUESTS_H
#define NETPROOF_RUN_REQUESTS_H

#include "base/opt.h"

struct pending_request {
    uint64_t number; /* modulo the capacity, its own slot */
    uint64_t start_ns;
    uint64_t expiry_ns;
    bool open;
};

struct requests {
    struct pending_request *slots; /* the caller's, zeroed */
    uint64_t capacity;
    uint64_t rounds; /* how many numbers each slot goes through; 1 where answers carry none */
    uint64_t next_slot;
    uint64_t in_flight;
    uint64_t issued;
    uint64_t review_ns; /* nothing expires before this */
};

/* How many leading bytes of a message can carry a number: 0 if too few to tell rounds apart. */
uint64_t requests_number_bytes(uint64_t capacity, uint64_t message_bytes);
struct requests requests_begin(struct pending_request *slots, uint64_t capacity,
                               uint64_t number_bytes);

/* These two need fewer in flight than the capacity. */
uint64_t requests_next_number(struct requests *requests);
void requests_issue(struct requests *requests, uint64_t start_ns, uint64_t expiry_ns);

/* Closes the request with this number, or the oldest, and returns when it started. Unknown if no
 * such request is open. */
struct opt_u64 requests_answer(struct requests *requests, struct opt_u64 number);
/* Closes the requests that have expired, and returns how many. */
uint64_t requests_expire(struct requests *requests, uint64_t now_ns);

#endif
