/* Native messages on a channel. A failure here means that the channel is of no further use,
 * unless its code is EINTR. */
#ifndef NETPROOF_PROTO_NATIVE_MESSAGE_IO_H
#define NETPROOF_PROTO_NATIVE_MESSAGE_IO_H

#include "proto/channel.h"
#include "proto/native/message.h"

/* How long a peer may give no sign of life. */
#define SILENCE_LIMIT_NS (4 * NS_PER_S)

/* That limit, raised to a minute at most when dozens of clients share the link: together they
 * overflow its queue, and a message may take many retransmissions. */
uint64_t message_timeout_ns(const struct channel *channel);

int message_send(struct channel *channel, const struct message *message, struct error *err);

/* As channel_take and channel_receive. */
int message_take(struct channel *channel, struct message *message, struct error *err);
int message_receive(struct channel *channel, struct message *message, uint64_t deadline_ns,
                    struct error *err);

void secret_to_hex(char hex[SECRET_HEX_BYTES], const uint8_t *secret, size_t bytes);
/* Whether the text was exactly that many bytes in hex. */
bool secret_from_hex(uint8_t *secret, size_t bytes, const char *hex);

#endif
