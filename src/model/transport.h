/* The transports, and what is known of each without a socket. */
#ifndef NETPROOF_MODEL_TRANSPORT_H
#define NETPROOF_MODEL_TRANSPORT_H

#include <stdint.h>

#include "model/record.h"

struct transport_facts {
    const char *title;
    const char *test_titles[3]; /* by enum pattern */
    uint64_t header_bytes;      /* in each packet, between the IP header and the payload */
    uint64_t datagram_bytes;    /* the largest message; 0 for a reliable stream */
    bool tcp;                   /* travels in TCP segments, with their options and statistics */
};

/* A row gives the constant, the name in JSON, the title and the other facts. Its sockets are
 * described by NAME_transport in net/transport_NAME.c. */
#define TRANSPORTS(ROW)                                                                            \
    ROW(TRANSPORT_TCP, tcp, "TCP", .header_bytes = 20, .tcp = true)                                \
    ROW(TRANSPORT_UDP, udp, "UDP", .header_bytes = 8, .datagram_bytes = 65507)

#define TRANSPORT_CONSTANT(constant, ...) constant,
enum transport { TRANSPORTS(TRANSPORT_CONSTANT) };

extern const struct names transport_names;
extern const struct transport_facts transports[];

static inline bool transport_is_datagram(enum transport transport)
{
    return transports[transport].datagram_bytes > 0;
}

static inline bool transport_is_stream(enum transport transport)
{
    return !transport_is_datagram(transport);
}

#endif
