#include "cmd/netperf/client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"

enum { MULTICAST_V4_MASK = 0xf0, MULTICAST_V4 = 0xe0, MULTICAST_V6 = 0xff };

void client_note(const char *format, ...)
{
    char text[2 * ERROR_TEXT_BYTES];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    (void)fprintf(stderr, "netperf: %s\n", text);
}

/* Where a name has both kinds of address, netperf takes IPv4. */
static int resolve(struct client *client, const char *host, uint64_t port, enum family family,
                   struct address_list *ordered, struct error *err)
{
    struct address_list found = { .count = 0 };
    if (address_resolve(host, (uint16_t)port, family, &found, err) < 0) {
        client->failure = CLIENT_UNRESOLVED;
        client->unresolved_host = host;
        return -1;
    }
    ordered->count = 0;
    for (enum family turn = FAMILY_IPV4; turn <= FAMILY_IPV6; turn++)
        for (size_t i = 0; i < found.count; i++)
            if (address_family(&found.items[i]) == turn)
                ordered->items[ordered->count++] = found.items[i];
    return 0;
}

static enum family either(enum family first, enum family second)
{
    return first != FAMILY_ANY ? first : second;
}

static int open_control(struct client *client, struct error *err)
{
    const struct netperf_endpoint *near = &client->options->control[END_CLIENT];
    const struct netperf_endpoint *far = &client->options->control[END_SERVER];
    struct address_list targets;
    struct address_list sources = { .count = 0 };
    enum family family = either(far->family, near->family);
    if (near->host[0]) {
        if (resolve(client, near->host, near->port, family, &sources, err) < 0)
            return -1;
        family = sources.count == 1 ? address_family(&sources.items[0]) : family;
    }
    if (resolve(client, far->host, far->port, family, &targets, err) < 0)
        return -1;
    if (!near->host[0] && near->port)
        sources.items[0] =
            address_wildcard(address_family(&targets.items[0]), (uint16_t)near->port);
    const uint64_t deadline_ns = clock_now_ns() + NETPERF_REPLY_NS;
    const int fd = socket_connect_control(&targets, &sources.items[0], deadline_ns, err);
    if (fd < 0) {
        client->failure = CLIENT_UNREACHED;
        return -1;
    }
    client->flow = netperf_flow_begin(fd);
    if (netperf_flow_greet(&client->flow, client->options->passphrase,
                           clock_now_ns() + NETPERF_REPLY_NS, err) < 0)
        return error_prefix(err, "%s port %" PRIu64, far->host, far->port);
    return 0;
}

static bool is_multicast(const struct address *address)
{
    size_t count = 0;
    const uint8_t first = address_bytes(address, &count)[0];
    return address_family(address) == FAMILY_IPV6 ? first == MULTICAST_V6
                                                  : (first & MULTICAST_V4_MASK) == MULTICAST_V4;
}

static int choose_target(struct client *client, struct error *err)
{
    const struct netperf_options *options = client->options;
    const struct netperf_endpoint *data = &options->data[END_SERVER];
    const struct netperf_endpoint *control = &options->control[END_SERVER];
    const char *host = data->host[0] ? data->host : control->host;
    enum family family = either(data->family, options->data[END_CLIENT].family);
    struct address target = client->flow.target;
    if (data->host[0] || !target.length ||
        (family != FAMILY_ANY && family != address_family(&target))) {
        struct address_list found = { .count = 0 };
        family = data->host[0] ? family : either(family, control->family);
        if (resolve(client, host, 0, family, &found, err) < 0)
            return -1;
        for (size_t i = 0; i < found.count; i++)
            if (i == 0 || address_same_host(&found.items[i], &client->flow.target))
                target = found.items[i];
    }
    if (is_multicast(&target))
        return error_set(err, "multicast (%s) is not supported", host);
    client->data_target = address_with_port(target, (uint16_t)data->port);
    client->flow.name_target = data->host[0] != '\0';
    client->result.family = address_family(&target);
    TEXT_COPY(client->result.hosts[END_SERVER].name, host);
    TEXT_COPY(client->result.hosts[END_SERVER].address, address_text(&target).text);
    return 0;
}

static int choose_source(struct client *client, struct error *err)
{
    const struct netperf_options *options = client->options;
    const struct netperf_endpoint *data = &options->data[END_CLIENT];
    const enum family family = client->result.family;
    const char *host = data->host;
    if (!host[0] && !options->data[END_SERVER].host[0])
        host = options->control[END_CLIENT].host;
    struct address_list found = { .items = { address_wildcard(family, (uint16_t)data->port) } };
    if (host[0] && resolve(client, host, data->port, family, &found, err) < 0)
        return -1;
    client->flow.source = found.items[0];
    struct host *own = &client->result.hosts[END_CLIENT];
    TEXT_COPY(own->name, host[0] ? host : family == FAMILY_IPV6 ? "::0" : "0.0.0.0");
    TEXT_COPY(own->address, address_text(&found.items[0]).text);
    return 0;
}

int client_open(struct client *client, const struct netperf_options *options, struct error *err)
{
    *client = (struct client){
        .options = options,
        .flow = netperf_flow_begin(-1),
        .payload_fd = -1,
        .result = { .tool = "netperf", .spec = options->spec },
    };
    if (options->fill_file[0]) {
        client->payload_fd = open(options->fill_file, O_RDONLY | O_CLOEXEC);
        if (client->payload_fd < 0)
            return error_sys(err, errno, "option -F: cannot read '%s'", options->fill_file);
    }
    if ((!options->no_control && open_control(client, err) < 0) || choose_target(client, err) < 0 ||
        choose_source(client, err) < 0)
        return -1;
    struct netperf_flow *flow = &client->flow;
    flow->type = options->test->type;
    if (options->socket_folder)
        flow->socket_folder = options->socket_folder;
    flow->connect_datagrams = options->connect_datagrams;
    flow->extra_flags = (options->server_packet_info ? NETPERF_PACKET_INFO : 0) |
                        (options->server_connects_datagrams ? NETPERF_CONNECTED_UDP : 0);
    return 0;
}

void client_canonical_name(struct host *host, enum family family)
{
    const struct addrinfo hints = { .ai_flags = AI_CANONNAME,
                                    .ai_family = family_constant(family),
                                    .ai_socktype = SOCK_STREAM };
    struct addrinfo *found = NULL;
    if (getaddrinfo(host->name, NULL, &hints, &found) != 0)
        return;
    if (found->ai_canonname)
        TEXT_COPY(host->name, found->ai_canonname);
    freeaddrinfo(found);
}

void client_close(struct client *client)
{
    netperf_flow_close(&client->flow);
    io_close(&client->payload_fd);
    result_free(&client->result);
}
