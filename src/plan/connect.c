#include "plan/connect.h"

#include <string.h>

static int embed_server(struct reach *reach, struct target *target, struct error *err)
{
    struct server_config config = server_config_default();
    TEXT_COPY(config.bind, target->family == FAMILY_IPV6 ? "::1" : "127.0.0.1");
    config.port = 0;
    config.policy.key = target->key = key_random();
    config.policy.quiet = true;
    config.policy.max_time_ns = SPEC_MAX_DURATION_NS;
    config.policy.max_test_memory_bytes = config.policy.max_memory_bytes;
    if (server_spawn(&config, &reach->embedded, err) < 0)
        return error_prefix(err, "no server on loopback");
    TEXT_COPY(target->host, config.bind);
    target->port = reach->embedded.port;
    return 0;
}

int reach_open(struct reach *reach, const struct target *target, struct result *result,
               struct error *err)
{
    struct target direct = *target;
    TEXT_COPY(result->hosts[END_SERVER].name, target->host);
    if (!target->host[0] && embed_server(reach, &direct, err) < 0)
        return -1;
    if (target->ssh) {
        reach->remote = remote_start_ssh(&direct, err);
        if (!reach->remote)
            return -1;
    }
    reach->session = session_open(&direct, err);
    if (!reach->session) {
        if (!strstr(err->text, target->host))
            error_prefix(err, "%s", target->host);
        return -1;
    }
    session_describe(reach->session, result);
    return 0;
}

void reach_close(struct reach *reach)
{
    session_close(reach->session);
    remote_close(reach->remote);
    server_reap(&reach->embedded);
    *reach = (struct reach){ 0 };
}
