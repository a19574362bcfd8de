/* The first bytes on the shared port: what tells netproof's connections from netperf's. */
#ifndef NETPROOF_PROTO_NATIVE_OPENING_H
#define NETPROOF_PROTO_NATIVE_OPENING_H

#include "proto/protocol.h"

enum {
    PROTOCOL_VERSION = 1,
    OPENING_BYTES = 656, /* the size of every netperf message */
    OPENING_NONCE_BYTES = 32,
    TICKET_BYTES = 24,

};

/* Shaped as a netperf request of a type that a stock server answers with error 998. */
struct hello {
    uint32_t version;
    uint8_t nonce[OPENING_NONCE_BYTES];
};

/* Shaped as a netperf reply, so that a stock client can read a refusal too. */
struct welcome {
    uint32_t refusal; /* an errno value; 0 accepts */
    uint32_t version; /* the highest that both ends speak */
    bool wants_key;
    uint32_t other_clients;
    uint8_t nonce[OPENING_NONCE_BYTES];
    char reason[ERROR_TEXT_BYTES];
};

enum replier { REPLIER_NETPROOF, REPLIER_NETSERVER, REPLIER_OTHER };

/* Opens each data connection, or is a datagram of its own, and names the flow that it is for. */
struct ticket {
    struct session_token session;
    uint32_t trial; /* random too */
    uint16_t flow;
};

void hello_encode(const struct hello *hello, uint8_t bytes[OPENING_BYTES]);
bool hello_decode(const uint8_t bytes[OPENING_BYTES], struct hello *hello);

void welcome_encode(const struct welcome *welcome, uint8_t bytes[OPENING_BYTES]);
/* `welcome` is filled for netproof alone. */
enum replier welcome_decode(const uint8_t bytes[OPENING_BYTES], struct welcome *welcome);

/* A welcome that refuses. A netperf client reads it as an error too. */
void welcome_refuse(int fd, const struct error *reason);

void ticket_encode(const struct ticket *ticket, uint8_t bytes[TICKET_BYTES]);
bool ticket_decode(const uint8_t bytes[TICKET_BYTES], struct ticket *ticket);

#endif
