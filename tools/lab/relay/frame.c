#include "frame.h"

#include <linux/virtio_net.h>
#include <string.h>

enum {
    TCP_FLAGS_OF_LAST_SEGMENT = 0x09,  /* FIN and PSH */
    TCP_FLAGS_OF_FIRST_SEGMENT = 0x80, /* CWR */
};

_Static_assert(sizeof(struct virtio_net_hdr) == OFFLOAD_HEADER_BYTES, "offload header size");

static void put16(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static size_t fold_checksum(size_t sum)
{
    while (sum > 0xffff)
        sum = (sum & 0xffff) + (sum >> 16);
    return sum;
}

bool bundle_parse(struct bundle *bundle, const uint8_t *bytes, size_t size_bytes)
{
    if (size_bytes <= IP_OFFSET)
        return false;
    *bundle = (struct bundle){
        .bytes = bytes,
        .size_bytes = size_bytes,
        .header_bytes = IP_OFFSET,
        .segment_bytes = size_bytes - IP_OFFSET,
        .segment_count = 1,
    };
    struct virtio_net_hdr offload;
    memcpy(&offload, bytes, sizeof offload);
    if (offload.gso_type == VIRTIO_NET_HDR_GSO_NONE)
        return true;

    const int kind = offload.gso_type & ~VIRTIO_NET_HDR_GSO_ECN;
    if (kind != VIRTIO_NET_HDR_GSO_TCPV4 && kind != VIRTIO_NET_HDR_GSO_TCPV6)
        return false;
    bundle->tcp_offset = OFFLOAD_HEADER_BYTES + (size_t)offload.csum_start;
    if (offload.gso_size == 0 || bundle->tcp_offset + TCP_HEADER_MIN_BYTES > size_bytes)
        return false;
    bundle->header_bytes = bundle->tcp_offset + (size_t)(bytes[bundle->tcp_offset + 12] >> 4) * 4;
    if (bundle->header_bytes >= size_bytes)
        return false;
    bundle->segment_bytes = offload.gso_size;
    bundle->segment_count = (size_bytes - bundle->header_bytes - 1) / offload.gso_size + 1;
    return true;
}

size_t bundle_slice_bytes(const struct bundle *bundle, size_t first, size_t count)
{
    const size_t to_end_bytes = bundle->size_bytes - first * bundle->segment_bytes;
    const size_t full_bytes = bundle->header_bytes + count * bundle->segment_bytes;
    return full_bytes < to_end_bytes ? full_bytes : to_end_bytes;
}

size_t bundle_packet_bytes(const struct bundle *bundle, size_t index)
{
    return bundle_slice_bytes(bundle, index, 1) - IP_OFFSET;
}

static void rewrite_ip(uint8_t *ip, size_t packet_bytes, size_t first)
{
    if (ip[0] >> 4 == 6) {
        put16(ip + 4, packet_bytes - IPV6_HEADER_BYTES);
        return;
    }
    put16(ip + 2, packet_bytes);
    put16(ip + 4, get16(ip + 4) + first);
    put16(ip + 10, 0);
    size_t sum = 0;
    for (size_t at = 0; at < (size_t)(ip[0] & 0x0f) * 4; at += 2)
        sum += get16(ip + at);
    put16(ip + 10, ~fold_checksum(sum));
}

static void rewrite_tcp(uint8_t *tcp, const struct bundle *bundle, size_t first, size_t count)
{
    const size_t sequence = (get16(tcp + 4) << 16 | get16(tcp + 6)) + first * bundle->segment_bytes;
    put16(tcp + 4, sequence >> 16);
    put16(tcp + 6, sequence);
    if (first > 0)
        tcp[13] &= (uint8_t)~TCP_FLAGS_OF_FIRST_SEGMENT;
    if (first + count < bundle->segment_count)
        tcp[13] &= (uint8_t)~TCP_FLAGS_OF_LAST_SEGMENT;
    /* Under offload the field holds only the pseudo-header's sum, which includes the length. */
    const size_t removed_bytes = bundle->size_bytes - bundle_slice_bytes(bundle, first, count);
    put16(tcp + 16, fold_checksum(get16(tcp + 16) + 0xffff - removed_bytes));
}

void bundle_slice(const struct bundle *bundle, size_t first, size_t count, uint8_t *out)
{
    const size_t size_bytes = bundle_slice_bytes(bundle, first, count);
    const uint8_t *payload = bundle->bytes + bundle->header_bytes + first * bundle->segment_bytes;
    memcpy(out, bundle->bytes, bundle->header_bytes);
    memcpy(out + bundle->header_bytes, payload, size_bytes - bundle->header_bytes);
    if (count == bundle->segment_count)
        return;

    struct virtio_net_hdr offload;
    memcpy(&offload, out, sizeof offload);
    offload.hdr_len = (uint16_t)(bundle->header_bytes - OFFLOAD_HEADER_BYTES);
    if (count == 1) {
        offload.gso_type = VIRTIO_NET_HDR_GSO_NONE;
        offload.gso_size = 0;
    }
    memcpy(out, &offload, sizeof offload);
    rewrite_ip(out + IP_OFFSET, size_bytes - IP_OFFSET, first);
    rewrite_tcp(out + bundle->tcp_offset, bundle, first, count);
}
