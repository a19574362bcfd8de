#include "run/flow_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "net/socket.h"

/* Which of all the flows has this place in the observation's list. */
static size_t listed_index(const struct observation *seen, size_t place)
{
    return place * (seen->flow_count + (size_t)seen->unlisted_flows) / seen->flow_count;
}

static struct opt_u64 port_of(struct address address)
{
    return address.length > 0 ? known_u64(address_port(&address)) : UNKNOWN_U64;
}

void flow_list_open(const struct worker_set *set, struct observation *seen)
{
    const struct spec *spec = &set->config->spec;
    const size_t count = (size_t)min_u64(set->config->setup.fd_count, OBSERVATION_MAX_FLOWS);
    seen->flows = count > 0 ? calloc(count, sizeof *seen->flows) : NULL;
    seen->flow_count = seen->flows ? count : 0;
    seen->unlisted_flows = set->config->setup.fd_count - seen->flow_count;
    for (size_t i = 0; i < seen->flow_count; i++) {
        const size_t index = listed_index(seen, i);
        const bool reverse = spec->direction == DIRECTION_REVERSE || index >= spec->streams;
        seen->flows[i].direction = reverse ? DIRECTION_REVERSE : DIRECTION_FORWARD;
        seen->flows[i].local_port = port_of(address_of_socket(set->flows[index].fd));
        seen->flows[i].remote_port = port_of(address_of_peer(set->flows[index].fd));
    }
}

void flow_list_read_states(const struct worker_set *set, struct observation *seen)
{
    for (size_t i = 0; i < seen->flow_count; i++) {
        const struct tcp_state state =
            socket_state(set->flows[listed_index(seen, i)].fd, set->config->spec.transport);
        seen->flows[i].sent_segments = state.sent_segments;
        seen->flows[i].retransmitted_segments = state.retransmitted_segments;
        seen->flows[i].rtt_ns = state.rtt_ns;
    }
}

/* Flows mostly take the same routes, so each is looked up for the first flow alone if it can be. */
static void find_card(const struct observation *seen, const struct subflow_reading *reading,
                      struct subflow *subflow)
{
    for (size_t i = 0; i < seen->flows[0].subflow_count; i++) {
        const struct subflow *known = &seen->flows[0].subflows[i];
        if (known != subflow && strcmp(known->local_address, subflow->local_address) == 0 &&
            strcmp(known->remote_address, subflow->remote_address) == 0) {
            TEXT_COPY(subflow->device, known->device);
            subflow->link_bits_per_second = known->link_bits_per_second;
            return;
        }
    }
    struct link link = { 0 };
    os_describe_link((const struct sockaddr *)&reading->local,
                     (const struct sockaddr *)&reading->remote, &link);
    TEXT_COPY(subflow->device, link.device);
    subflow->link_bits_per_second = link.bits_per_second;
}

static struct subflow subflow_of(const struct subflow_reading *reading)
{
    const struct address local =
        address_from((const struct sockaddr *)&reading->local, sizeof reading->local);
    const struct address remote =
        address_from((const struct sockaddr *)&reading->remote, sizeof reading->remote);
    struct subflow subflow = {
        .local_port = address_port(&local),
        .remote_port = address_port(&remote),
        .acked_bytes = reading->state.acked_bytes,
        .received_bytes = reading->received_bytes,
        .retransmitted_segments = reading->state.retransmitted_segments,
        .rtt_ns = reading->state.rtt_ns,
    };
    TEXT_COPY(subflow.local_address, address_text(&local).text);
    TEXT_COPY(subflow.remote_address, address_text(&remote).text);
    return subflow;
}

void flow_list_read_subflows(const struct worker_set *set, struct observation *seen)
{
    for (size_t f = 0; f < seen->flow_count; f++) {
        struct flow_figures *flow = &seen->flows[f];
        struct subflow_reading readings[OS_MAX_SUBFLOWS];
        const int count = socket_subflows(set->flows[listed_index(seen, f)].fd,
                                          set->config->spec.transport, readings);
        flow->fell_back = count < 0 ? ANSWER_UNKNOWN : answer_of(count == 0);
        for (int i = 0; i < count; i++) {
            struct subflow *subflow = LIST_GROW(flow->subflows, flow->subflow_count);
            if (!subflow)
                return;
            *subflow = subflow_of(&readings[i]);
            find_card(seen, &readings[i], subflow);
        }
    }
}

void flow_list_read_bytes(const struct worker_set *set, struct observation *seen)
{
    for (size_t i = 0; i < seen->flow_count; i++) {
        const struct flow *flow = &set->flows[listed_index(seen, i)];
        seen->flows[i].bytes = flow->moved_bytes;
        seen->flows[i].steady_bytes = flow->steady_bytes;
    }
}
