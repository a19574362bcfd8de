#include "os/linux/netlink.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

/* The most that the kernel puts in one datagram of a dump. */
enum { REPLY_BYTES = 32768 };

struct nlmsghdr *netlink_request(struct netlink_buffer *request, uint16_t type, uint16_t flags,
                                 const void *head, size_t head_bytes)
{
    *request = (struct netlink_buffer){ 0 };
    struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);
    message->nlmsg_type = type;
    /* A dump has its own last message; a single answer is ended by the acknowledgement. */
    message->nlmsg_flags = NLM_F_REQUEST | (flags ? flags : NLM_F_ACK);
    memcpy(mnl_nlmsg_put_extra_header(message, head_bytes), head, head_bytes);
    return message;
}

struct netlink_callback {
    netlink_visitor *visitor;
    void *context;
};

static int pass_on(const struct nlmsghdr *reply, void *data)
{
    const struct netlink_callback *visit = data;
    visit->visitor(reply, visit->context);
    return MNL_CB_OK;
}

bool netlink_ask(const struct nlmsghdr *request, netlink_visitor *visit, void *context)
{
    return netlink_ask_on(NETLINK_ROUTE, request, visit, context);
}

bool netlink_ask_on(int bus, const struct nlmsghdr *request, netlink_visitor *visit, void *context)
{
    /* The kernel answers within the calls themselves, so there is never anything to wait for. */
    struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (!socket)
        return false;
    _Alignas(struct nlmsghdr) char reply[REPLY_BYTES];
    struct netlink_callback data = { visit, context };
    int status =
        mnl_socket_sendto(socket, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR : MNL_CB_OK;
    while (status == MNL_CB_OK) {
        const ssize_t length = mnl_socket_recvfrom(socket, reply, sizeof reply);
        status =
            length > 0 ? mnl_cb_run(reply, (size_t)length, 0, 0, pass_on, &data) : MNL_CB_ERROR;
    }
    mnl_socket_close(socket);
    return status == MNL_CB_STOP;
}

struct payload payload_after(struct payload payload, size_t head_bytes)
{
    const size_t skipped = (head_bytes + MNL_ALIGNTO - 1) / MNL_ALIGNTO * MNL_ALIGNTO;
    if (payload.length <= skipped)
        return (struct payload){ 0 };
    return (struct payload){ payload.bytes + skipped, payload.length - skipped };
}

struct payload payload_of(const struct nlmsghdr *reply, size_t head_bytes)
{
    const struct payload all = { mnl_nlmsg_get_payload(reply), mnl_nlmsg_get_payload_len(reply) };
    return payload_after(all, head_bytes);
}

struct payload payload_find(struct payload attributes, uint16_t type)
{
    while (attributes.bytes) {
        const struct nlattr *attribute = (const struct nlattr *)attributes.bytes;
        if (!mnl_attr_ok(attribute, (int)attributes.length))
            break;
        if (mnl_attr_get_type(attribute) == type)
            return (struct payload){ mnl_attr_get_payload(attribute),
                                     mnl_attr_get_payload_len(attribute) };
        attributes = payload_after(attributes, mnl_attr_get_len(attribute));
    }
    return (struct payload){ 0 };
}

bool payload_copy(struct payload payload, void *to, size_t size)
{
    memset(to, 0, size);
    if (payload.bytes)
        memcpy(to, payload.bytes, (size_t)min_u64(size, payload.length));
    return payload.bytes;
}

struct opt_u64 payload_number(struct payload attributes, uint16_t type)
{
    const struct payload found = payload_find(attributes, type);
    union {
        uint8_t u8;
        uint32_t u32;
        uint64_t u64;
    } number;
    payload_copy(found, &number, sizeof number);
    switch (found.length) {
    case sizeof number.u8:
        return known_u64(number.u8);
    case sizeof number.u32:
        return known_u64(number.u32);
    case sizeof number.u64:
        return known_u64(number.u64);
    default:
        return UNKNOWN_U64;
    }
}

void payload_text(struct payload payload, char *to, size_t size)
{
    text_format(to, size, "%.*s", (int)payload.length, payload.bytes ? payload.bytes : "");
}
