/* What a firewall or a load balancer reads in a frame, and the one thing that it rewrites. */
#ifndef LAB_RELAY_HEADERS_H
#define LAB_RELAY_HEADERS_H

#include "frame.h"

struct headers {
    bool udp;
    bool opens;        /* a SYN without an ACK */
    size_t syn_offset; /* of the TCP header of any SYN, or 0 */
    uint64_t flow;     /* the protocol and both ports, the same in either direction */
};

/* IPv6 extension headers other than a fragment's hide the protocol. Fragments have no ports. */
struct headers headers_read(const uint8_t *bytes, size_t size_bytes);

/* Overwrites with padding each option of a SYN whose kind's bit is set. The cards leave the
 * checksum to offload, so it needs no repair. */
void headers_strip_options(uint8_t *bytes, size_t size_bytes, size_t syn_offset, uint64_t kinds);

#endif
