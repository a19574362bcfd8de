/* Why a server refused. A refusal crosses the wire as text alone, so clients go by these words, and
 * every release must keep them. */
#ifndef NETPROOF_PROTO_REFUSAL_H
#define NETPROOF_PROTO_REFUSAL_H

#include <stdbool.h>

#include "base/opt.h"

#define REFUSAL_TOO_LONG "--max-time"
#define REFUSAL_NO_ROOM "--max-clients" /* also begins the name of the limit for each address */
#define REFUSAL_UNPACED "streams are limited to "
#define REFUSAL_BUSY "server was busy"

bool refusal_is_too_long(const char *text);
bool refusal_is_no_room(const char *text);
/* For want of room, or because an iperf3 server is running another test. */
bool refusal_is_busy(const char *text);
/* In bits a second. Unknown unless a stream was refused for having no --rate. */
struct opt_u64 refusal_rate_limit(const char *text);

#endif
