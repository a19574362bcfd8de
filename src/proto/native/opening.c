#include "proto/native/opening.h"

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

enum { HELLO_TYPE = 0x4e504558, NETSERVER_UNKNOWN_REQUEST = 998, MAGIC_MAX_BYTES = 16 };

/* Where netperf names a CPU for the server, this means none. */
#define NO_PINNING UINT32_MAX

/* The two differ so that an echo service is not taken for a server. */
static const char hello_magic[] = "netproof, hello.";
static const char welcome_magic[] = "netproof welcome";
static const char ticket_magic[] = "NPDATA";

static void write_magic(struct writer *writer, const char *magic)
{
    write_bytes(writer, magic, strlen(magic));
}

static bool read_magic(struct reader *reader, const char *magic)
{
    char seen[MAGIC_MAX_BYTES];
    read_bytes(reader, seen, strlen(magic));
    return memcmp(seen, magic, strlen(magic)) == 0;
}

static struct writer begin_opening(uint8_t bytes[OPENING_BYTES], uint32_t second_word,
                                   const char *magic)
{
    struct writer writer = { .at = memset(bytes, 0, OPENING_BYTES), .left = OPENING_BYTES };
    write_be32(&writer, HELLO_TYPE);
    write_be32(&writer, second_word);
    write_magic(&writer, magic);
    return writer;
}

void hello_encode(const struct hello *hello, uint8_t bytes[OPENING_BYTES])
{
    struct writer writer = begin_opening(bytes, NO_PINNING, hello_magic);
    write_be32(&writer, hello->version);
    write_bytes(&writer, hello->nonce, sizeof hello->nonce);
}

bool hello_decode(const uint8_t bytes[OPENING_BYTES], struct hello *hello)
{
    struct reader reader = { .at = bytes, .left = OPENING_BYTES };
    if (read_be32(&reader) != HELLO_TYPE || read_be32(&reader) != NO_PINNING ||
        !read_magic(&reader, hello_magic))
        return false;
    hello->version = read_be32(&reader);
    read_bytes(&reader, hello->nonce, sizeof hello->nonce);
    return true;
}

void welcome_encode(const struct welcome *welcome, uint8_t bytes[OPENING_BYTES])
{
    struct writer writer = begin_opening(bytes, welcome->refusal, welcome_magic);
    write_be32(&writer, welcome->version);
    write_be32(&writer, welcome->wants_key);
    write_bytes(&writer, welcome->nonce, sizeof welcome->nonce);
    write_be32(&writer, welcome->other_clients);
    write_bytes(&writer, welcome->reason, strlen(welcome->reason));
}

void welcome_refuse(int fd, const struct error *reason)
{
    struct welcome welcome = { .refusal = (uint32_t)reason->code, .version = PROTOCOL_VERSION };
    TEXT_COPY(welcome.reason, reason->text);
    uint8_t bytes[OPENING_BYTES];
    welcome_encode(&welcome, bytes);
    send(fd, bytes, sizeof bytes, MSG_NOSIGNAL);
}

enum replier welcome_decode(const uint8_t bytes[OPENING_BYTES], struct welcome *welcome)
{
    struct reader reader = { .at = bytes, .left = OPENING_BYTES };
    (void)read_be32(&reader); /* a stock server leaves the type stale */
    welcome->refusal = read_be32(&reader);
    if (!read_magic(&reader, welcome_magic))
        return welcome->refusal == NETSERVER_UNKNOWN_REQUEST ? REPLIER_NETSERVER : REPLIER_OTHER;
    welcome->version = read_be32(&reader);
    welcome->wants_key = read_be32(&reader) != 0;
    read_bytes(&reader, welcome->nonce, sizeof welcome->nonce);
    welcome->other_clients = read_be32(&reader);
    char reason[ERROR_TEXT_BYTES] = "";
    read_bytes(&reader, reason, sizeof reason - 1);
    TEXT_COPY(welcome->reason, reason);
    return REPLIER_NETPROOF;
}

void ticket_encode(const struct ticket *ticket, uint8_t bytes[TICKET_BYTES])
{
    struct writer writer = { .at = memset(bytes, 0, TICKET_BYTES), .left = TICKET_BYTES };
    const uint8_t flow[2] = { (uint8_t)(ticket->flow >> 8), (uint8_t)ticket->flow };
    write_magic(&writer, ticket_magic);
    write_bytes(&writer, ticket->session.bytes, sizeof ticket->session);
    write_be32(&writer, ticket->trial);
    write_bytes(&writer, flow, sizeof flow);
}

bool ticket_decode(const uint8_t bytes[TICKET_BYTES], struct ticket *ticket)
{
    struct reader reader = { .at = bytes, .left = TICKET_BYTES };
    if (!read_magic(&reader, ticket_magic))
        return false;
    uint8_t flow[2];
    read_bytes(&reader, ticket->session.bytes, sizeof ticket->session);
    ticket->trial = read_be32(&reader);
    read_bytes(&reader, flow, sizeof flow);
    ticket->flow = (uint16_t)(flow[0] << 8 | flow[1]);
    return true;
}
