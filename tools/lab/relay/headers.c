#include "headers.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

enum {
    ETHERTYPE_IPV4 = 0x0800,
    ETHERTYPE_IPV6 = 0x86dd,
    IPV4_HEADER_MIN_BYTES = 20,
    IPV4_FRAGMENT_BITS = 0x3fff,
    PORTS_BYTES = 4,
};

struct transport {
    uint8_t protocol;
    size_t offset; /* 0 in a fragment */
};

static struct transport find_transport(const uint8_t *bytes, size_t size_bytes)
{
    const uint8_t *ip = bytes + IP_OFFSET;
    const size_t ethertype = get16(ip - 2);
    if (ethertype == ETHERTYPE_IPV4 && size_bytes >= IP_OFFSET + IPV4_HEADER_MIN_BYTES) {
        const bool fragment = get16(ip + 6) & IPV4_FRAGMENT_BITS;
        return (struct transport){ ip[9], fragment ? 0 : IP_OFFSET + (size_t)(ip[0] & 0x0f) * 4 };
    }
    if (ethertype != ETHERTYPE_IPV6 || size_bytes <= IP_OFFSET + IPV6_HEADER_BYTES)
        return (struct transport){ 0 };
    if (ip[6] == IPPROTO_FRAGMENT)
        return (struct transport){ ip[IPV6_HEADER_BYTES], 0 };
    return (struct transport){ ip[6], IP_OFFSET + IPV6_HEADER_BYTES };
}

struct headers headers_read(const uint8_t *bytes, size_t size_bytes)
{
    const struct transport transport = find_transport(bytes, size_bytes);
    const bool tcp = transport.protocol == IPPROTO_TCP;
    struct headers headers = {
        .udp = transport.protocol == IPPROTO_UDP,
        .flow = (uint64_t)transport.protocol << 32,
    };
    if (!(tcp || headers.udp) || !transport.offset || transport.offset + PORTS_BYTES > size_bytes)
        return headers;
    const uint8_t *at = bytes + transport.offset;
    const uint64_t source = get16(at);
    const uint64_t target = get16(at + 2);
    headers.flow |= source < target ? source << 16 | target : target << 16 | source;
    if (tcp && transport.offset + TCP_HEADER_MIN_BYTES <= size_bytes && at[13] & TH_SYN) {
        headers.syn_offset = transport.offset;
        headers.opens = !(at[13] & TH_ACK);
    }
    return headers;
}

void headers_strip_options(uint8_t *bytes, size_t size_bytes, size_t syn_offset, uint64_t kinds)
{
    const size_t end = syn_offset + (size_t)(bytes[syn_offset + 12] >> 4) * 4;
    size_t at = syn_offset + TCP_HEADER_MIN_BYTES;
    while (end <= size_bytes && at + 1 < end && bytes[at] != TCPOPT_EOL) {
        const uint8_t kind = bytes[at];
        const size_t length = kind == TCPOPT_NOP ? 1 : bytes[at + 1];
        if (length == 0 || at + length > end)
            return;
        if (kind < 64 && kinds >> kind & 1)
            memset(bytes + at, TCPOPT_NOP, length);
        at += length;
    }
}
