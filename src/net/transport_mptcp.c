/* Multipath TCP (RFC 8684): one connection over several TCP subflows. It falls back to plain TCP
 * where the peer or the path does not take part. */
#include "model/tcp_state.h"
#include "net/transport.h"

/* TCP_INFO would tell of the first subflow alone. */
static void read_state(int fd, struct tcp_state *state)
{
    struct subflow_reading subflows[OS_MAX_SUBFLOWS];
    const int count = os_subflows(fd, subflows);
    if (count <= 0) {
        os_tcp_state(fd, state);
        return;
    }
    struct tcp_sum sum = { 0 };
    for (int i = 0; i < count; i++)
        tcp_sum_add(&sum, &subflows[i].state);
    *state = tcp_sum_state(&sum, 1);
    state->peer_window_bytes = subflows[0].state.peer_window_bytes; /* they share one */
    /* Data waits in the connection, above its subflows, so theirs say nothing of what held it. */
    state->unsent_bytes = state->busy_ns = UNKNOWN_U64;
    state->window_limited_ns = state->buffer_limited_ns = UNKNOWN_U64;
}

const struct transport_ops mptcp_transport = {
    .type = SOCK_STREAM,
    .protocol = OS_PROTOCOL_MPTCP,
    .how_to_enable = "it needs Linux 5.6 or later with `sysctl net.mptcp.enabled=1`",
    .tune = tcp_tune,
    .read_settings = tcp_read_settings,
    .read_state = read_state,
    .read_subflows = os_subflows,
};
