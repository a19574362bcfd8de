#include "diagnose/ranking.h"

#include "base/number.h"

_Static_assert(CAUSE_COUNT <= 64, "a set of causes is one bit for each");
#define ONE(name) (UINT64_C(1) << CAUSE_##name)
#define CPU (ONE(SENDER_CPU) | ONE(RECEIVER_CPU))
#define PLATEAUS                                                                                   \
    (ONE(NARROW_LINK) | ONE(POLICER) | ONE(SHALLOW_QUEUE) | ONE(PACKET_RATE) | ONE(PER_FLOW_LIMIT))
#define BUFFERS (ONE(SEND_BUFFER) | ONE(RECEIVE_WINDOW))

/* A limit among `causes` that is at least `sure` produces the evidence of the findings listed. */
static const struct explanation {
    uint64_t causes;
    enum confidence sure;
    uint64_t limits;      /* even confirmed ones: their experiments help against this cause too */
    uint64_t unconfirmed; /* limits, unless an experiment confirmed them */
    uint64_t warnings;
} explanations[] = {
    /* A sender that is held back leaves windows unused, and a shaper drops what it cannot hold. */
    { ONE(RATE_LIMIT), CONFIDENCE_LIKELY, .limits = CPU | BUFFERS | ONE(LOSS) },
    { ONE(LINK_SPEED), CONFIDENCE_LIKELY, .limits = ONE(LOSS) },
    /* Many calls keep a core busy. */
    { ONE(SMALL_WRITES), CONFIDENCE_CONFIRMED, .limits = CPU },
    /* A host that stalls drops packets and delays both ways; a larger buffer tides a flow over. */
    { CPU, CONFIDENCE_LIKELY, .limits = BUFFERS | ONE(REVERSE_PATH) | ONE(LOSS),
      .unconfirmed = PLATEAUS | ONE(OUTAGES), .warnings = ONE(BUFFERBLOAT) | ONE(OUTAGES) },
    /* Collisions lose data and acknowledgements alike. */
    { ONE(DUPLEX_MISMATCH), CONFIDENCE_LIKELY, .unconfirmed = ONE(REVERSE_PATH) },
    { ONE(DUPLEX_MISMATCH), CONFIDENCE_CONFIRMED, .limits = ONE(REVERSE_PATH) | ONE(LOSS),
      .warnings = ONE(LOSS) },
    /* Late acknowledgements use up the window, cause timeouts and look like a queue. */
    { ONE(REVERSE_PATH), CONFIDENCE_LIKELY, .limits = BUFFERS | ONE(LOSS),
      .unconfirmed = ONE(NARROW_LINK) },
    /* Others fill the queue, so that it drops, and leave only a part of the rate. */
    { ONE(CROSS_TRAFFIC), CONFIDENCE_LIKELY,
      .limits = ONE(POLICER) | ONE(SHALLOW_QUEUE) | ONE(LOSS), .unconfirmed = ONE(NARROW_LINK) },
    /* What the receiving host drops looks like loss, or like a plateau, of the path. */
    { ONE(RECEIVE_BUFFER), CONFIDENCE_LIKELY, .limits = PLATEAUS | ONE(LOSS),
      .warnings = ONE(LOSS) },
    /* Without scaling the window is full, whatever the buffers. */
    { ONE(TCP_OPTIONS), CONFIDENCE_LIKELY, .limits = BUFFERS | ONE(PER_FLOW_LIMIT) },
    /* A path that changes in time gives no plateau, drops whenever it shrinks, and holds up both
       ways. */
    { ONE(OUTAGES) | ONE(BURST_CREDIT) | ONE(VARYING_CAPACITY), CONFIDENCE_LIKELY,
      .limits = PLATEAUS | ONE(LOSS) | ONE(DUPLEX_MISMATCH),
      .unconfirmed = ONE(REVERSE_PATH) | BUFFERS,
      .warnings = ONE(LOSS) | ONE(UNSTABLE) | ONE(STALL) },
    /* Connections before and after the credit ran out differ, whatever their ports. */
    { ONE(BURST_CREDIT), CONFIDENCE_LIKELY, .unconfirmed = ONE(BAD_PATH),
      .warnings = ONE(BAD_PATH) },
    /* A backlog is the latency of a rate that was missed, and grows through each trial. */
    { ONE(RATE_MISSED), CONFIDENCE_LIKELY, .warnings = ONE(UNSTABLE) },
    /* A host that does not run empties the path, or fills it, and is late with everything. */
    { ONE(STALL), CONFIDENCE_LIKELY,
      .limits = PLATEAUS | CPU | BUFFERS | ONE(LOSS) | ONE(REVERSE_PATH) | ONE(CROSS_TRAFFIC) |
                ONE(VARYING_CAPACITY) | ONE(BAD_PATH) | ONE(DUPLEX_MISMATCH) | ONE(RECEIVE_BUFFER),
      .warnings = ONE(LOSS) | ONE(UNSTABLE) | ONE(VARYING_CAPACITY) | ONE(BUFFERBLOAT) },
    /* A flow that recovers from an outage is slow behind its own retransmissions. */
    { ONE(OUTAGES), CONFIDENCE_LIKELY, .limits = ONE(VARYING_CAPACITY),
      .warnings = ONE(VARYING_CAPACITY) },
    /* A lost SYN is a lost packet. */
    { ONE(SYN_DROPS), CONFIDENCE_LIKELY, .unconfirmed = ONE(LOSS),
      .warnings = ONE(UNSTABLE) | ONE(STALL) },
    /* Flows on a bad path lose packets or find a plateau, and so differ from the others. Each
       experiment is a new flow. */
    { ONE(BAD_PATH), CONFIDENCE_LIKELY,
      .limits = ONE(LOSS) | ONE(PER_FLOW_LIMIT) | ONE(PACKET_RATE),
      .unconfirmed = PLATEAUS | BUFFERS, .warnings = ONE(LOSS) },
    { ONE(BAD_PATH), CONFIDENCE_CONFIRMED, .warnings = ONE(UNSTABLE) },
    /* These plateaus are made by queueing or by dropping, like any other. */
    { ONE(PACKET_RATE) | ONE(PER_FLOW_LIMIT), CONFIDENCE_LIKELY,
      .limits = ONE(POLICER) | ONE(SHALLOW_QUEUE) | ONE(NARROW_LINK), .unconfirmed = ONE(LOSS) },
    /* Its drops are TCP's own doing. */
    { ONE(SHALLOW_QUEUE), CONFIDENCE_LIKELY, .unconfirmed = ONE(LOSS) },
    /* A policer makes a plateau by dropping. */
    { ONE(POLICER), CONFIDENCE_POSSIBLE, .limits = ONE(NARROW_LINK) },
    { ONE(POLICER), CONFIDENCE_LIKELY, .limits = ONE(LOSS), .warnings = ONE(LOSS) },
    /* A flow that fills a hop has no more to gain, whatever it loses. */
    { ONE(NARROW_LINK), CONFIDENCE_CONFIRMED, .limits = ONE(LOSS) },
};

bool is_explained(const struct finding *finding, const struct finding *limits, size_t count)
{
    uint64_t explained = 0;
    for (size_t i = 0; i < count; i++) {
        for (const struct explanation *row = explanations;
             row < explanations + COUNT_OF(explanations); row++) {
            if (!(row->causes >> limits[i].cause & 1) || limits[i].confidence < row->sure)
                continue;
            explained |= finding->role == ROLE_WARNING ? row->warnings : row->limits;
            if (finding->role == ROLE_LIMIT && finding->confidence != CONFIDENCE_CONFIRMED)
                explained |= row->unconfirmed;
        }
    }
    return explained >> finding->cause & 1;
}

size_t rank_limits(struct finding *limits, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const struct finding moved = limits[i];
        size_t place = i;
        for (; place > 0 && limits[place - 1].confidence < moved.confidence; place--)
            limits[place] = limits[place - 1];
        limits[place] = moved;
    }
    while (count > 1 && limits[0].confidence == CONFIDENCE_CONFIRMED &&
           limits[count - 1].confidence == CONFIDENCE_POSSIBLE)
        count--;
    return count;
}
