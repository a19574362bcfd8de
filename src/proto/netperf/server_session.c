/* The session with a netperf client, between its tests. */
#include <sodium.h>
#include <string.h>

#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/netperf/monitor.h"
#include "proto/netperf/server.h"

/* Messages other than tests, so that no client holds its slot with queries alone. */
enum { MAX_QUERIES_IN_A_ROW = 8 };

static bool passphrase_matches(const struct netperf_message *message, const char *passphrase)
{
    const struct netperf_message right = netperf_encode_passphrase(passphrase);
    const struct netperf_text expected = netperf_decode_passphrase(&right);
    const struct netperf_text given = netperf_decode_passphrase(message);
    return netperf_type_of(message) == NETPERF_PASSPHRASE &&
           sodium_memcmp(given.text, expected.text, sizeof given.text) == 0;
}

static bool answer_query(struct netperf_session *client, const struct netperf_message *query)
{
    struct netperf_message reply;
    switch (netperf_type_of(query)) {
    case NETPERF_PASSPHRASE:
        return true;
    case NETPERF_SYSINFO:
        /* Of netperf's clients only 2.6.0 asks. */
        client->version = client->is_netproof ? NETPERF_VERSION_2_7 : NETPERF_VERSION_2_6;
        reply = netperf_encode_sysinfo();
        break;
    case NETPERF_CALIBRATE:
        reply = netperf_encode_calibration(
            &(struct netperf_calibration){ NETPERF_CPU_RATE, (int32_t)os_usable_cores() });
        break;
    default:
        reply = netperf_encode_error(NETPERF_UNKNOWN_REQUEST, "this kind of test is not served");
        break;
    }
    struct error err;
    return netperf_send(client->service->control_fd, &reply, &err) == 0;
}

static bool next_message(const struct netperf_session *client, uint64_t pause_ns,
                         struct netperf_message *message)
{
    struct error err;
    struct monitor monitor = monitor_begin(NULL, client->service->control_fd);
    enum monitor_event event = MONITOR_TICK;
    while (event == MONITOR_TICK && monitor_quiet_ns(&monitor) < pause_ns) {
        /* The system sends no probes while the last reply is still unacknowledged. */
        if (monitor_quiet_ns(&monitor) > NETPERF_SILENCE_NS &&
            socket_has_unacknowledged(client->service->control_fd) == ANSWER_YES)
            break;
        event = monitor_wait(&monitor, NO_DEADLINE, &err);
    }
    monitor_end(&monitor);
    const uint64_t deadline_ns = clock_now_ns() + client->service->policy->handshake_ns;
    return event == MONITOR_CONTROL &&
           netperf_receive(client->service->control_fd, message, deadline_ns, &err) == 0;
}

void netperf_serve(struct service *service, const struct opening *opening)
{
    const struct policy *policy = service->policy;
    struct netperf_session client = { service, NETPERF_VERSION_2_7, false };
    struct netperf_message message;
    memcpy(message.bytes, opening->bytes, sizeof message.bytes);
    if (policy->passphrase && !passphrase_matches(&message, policy->passphrase)) {
        service_log(service, "refused: wrong or missing passphrase");
        return;
    }
    (void)os_option_set(service->control_fd, OS_OPTION_THIN_STREAM, 1);
    uint64_t pause_ns = policy->handshake_ns * 2;
    for (int queries = 0; queries < MAX_QUERIES_IN_A_ROW;) {
        struct netperf_request request;
        client.is_netproof = netperf_is_signed(&message);
        if (netperf_decode_request(&message, &request)) {
            if (!netperf_serve_test(&client, &request))
                return;
            queries = 0;
            pause_ns = netperf_idle_limit_ns(policy);
        } else if (answer_query(&client, &message)) {
            queries++;
        } else {
            return;
        }
        if (!next_message(&client, pause_ns, &message))
            return;
    }
}
