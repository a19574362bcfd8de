#include "model/transport.h"

#define NAME(constant, name, ...) #name,
#define FACTS(constant, name, title, ...)                                                          \
    { title, { title " stream", title " request/response", title " connect" }, __VA_ARGS__ },

DEFINE_NAMES(transport, TRANSPORTS(NAME));
const struct transport_facts transports[] = { TRANSPORTS(FACTS) };
