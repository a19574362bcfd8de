#include "plan/connect.h"

#include <string.h>

static int embed_server(struct connection *connection, struct target *target, struct error *err)
{
    struct server_config config = server_config_default();
    TEXT_COPY(config.bind, target->family == FAMILY_IPV6 ? "::1" : "127.0.0.1");
    config.port = 0;
    config.policy.key = target->key = key_random();
    config.policy.quiet = true;
    config.policy.max_time_ns = SPEC_MAX_DURATION_NS;
    config.policy.max_test_memory_bytes = config.policy.max_memory_bytes;
    if (server_spawn(&config, &connection->embedded, err) < 0)
        return error_prefix(err, "no server on loopback");
    TEXT_COPY(target->host, config.bind);
    target->port = connection->embedded.port;
    return 0;
}

int connection_open(struct connection *connection, const struct target *target,
                    struct result *result, struct error *err)
{
    struct target direct = *target;
    TEXT_COPY(result->hosts[END_SERVER].name, target->host);
    if (!target->host[0] && embed_server(connection, &direct, err) < 0)
        return -1;
    if (target->ssh) {
        connection->remote = remote_start_ssh(&direct, err);
        if (!connection->remote)
            return -1;
    }
    connection->session = session_open(&direct, err);
    if (!connection->session) {
        if (!strstr(err->text, target->host))
            error_prefix(err, "%s", target->host);
        return -1;
    }
    session_describe(connection->session, result);
    return 0;
}

void connection_close(struct connection *connection)
{
    session_close(connection->session);
    remote_close(connection->remote);
    server_reap(&connection->embedded);
    *connection = (struct connection){ 0 };
}
