#include "net/transport.h"

const struct transport_ops udp_transport = { .type = SOCK_DGRAM };
