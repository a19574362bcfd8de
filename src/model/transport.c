#include "model/transport.h"

#define NAME(constant, name, ...) #name,
#define FACTS(constant, name, title, ...)                                                          \
    { title, { title " stream", title " request/response", title " connect" }, __VA_ARGS__ },

DEFINE_NAMES(transport, TRANSPORTS(NAME));
const struct transport_facts transports[] = { TRANSPORTS(FACTS) };

bool transport_find(int ip_protocol, enum transport *transport)
{
    for (*transport = 0; *transport < COUNT_OF(transports); ++*transport)
        if (!transport_is_local(*transport) && transports[*transport].ip_protocol == ip_protocol)
            return true;
    return false;
}
