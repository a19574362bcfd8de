/* netperf's control messages, field by field. Decoding checks no ranges: see convert.h. */
#ifndef NETPROOF_PROTO_NETPERF_CODEC_H
#define NETPROOF_PROTO_NETPERF_CODEC_H

#include "model/spec.h"

enum {
    NETPERF_MESSAGE_BYTES = 656,
    NETPERF_ADDRESS_BYTES = 16,
    NETPERF_PATH_FIELD_BYTES = 32,
    NETPERF_PASSPHRASE_BYTES = NETPERF_MESSAGE_BYTES - 8,
    NETPERF_UNKNOWN_REQUEST = 998, /* an error code */
    NETPERF_CPU_RATE = 100,        /* what calibration gives where none is needed */
    NETPERF_CPU_METHOD = 8,        /* the kernel's own tick counts, printed as S */
};

enum netperf_type {
    NETPERF_CALIBRATE = 5,
    NETPERF_PASSPHRASE = 6,
    NETPERF_CLASSIC_STREAM = 10,
    NETPERF_UNIX_STREAM = 37,
    NETPERF_UNIX_RR = 40,
    NETPERF_UNIX_DATAGRAMS = 43,
    NETPERF_UNIX_DATAGRAM_RR = 46,
    NETPERF_OMNI = 97,
    NETPERF_CLASSIC_CONNECT = 300,
    NETPERF_SCTP_STREAM = 500,
    NETPERF_SCTP_RR = 520,
    NETPERF_SYSINFO = 600,
};

/* Short, since a response has little room for the path of a Unix-domain socket. */
#define NETPERF_SOCKET_FOLDER "/tmp"

#define NETPERF_NO_DELAY UINT32_C(0x1)
#define NETPERF_CONNECTS UINT32_C(0x4)
#define NETPERF_MEASURE_CPU UINT32_C(0x8)
#define NETPERF_ROUTING UINT32_C(0x20)
#define NETPERF_FAST_OPEN UINT32_C(0x800)
#define NETPERF_PACKET_INFO UINT32_C(0x2000)
#define NETPERF_CONNECTED_UDP UINT32_C(0x4000)
#define NETPERF_DEFER_ACCEPT UINT32_C(0x8000)
#define NETPERF_DONT_FRAGMENT UINT32_C(0x10000)
#define NETPERF_KEEPALIVE UINT32_C(0x80000000)

/* Bits of a direction. */
enum { NETPERF_SENDS = 2, NETPERF_RECEIVES = 4 };
enum { NETPERF_IPV4 = 4, NETPERF_IPV6 = 6 };
enum { NETPERF_STREAM_SOCKET = 1, NETPERF_DATAGRAM_SOCKET = 2 };

/* One direction of the server's data socket. A negative size leaves the choice to the server. */
struct netperf_io {
    int32_t buffer_bytes;
    int32_t call_bytes;
    int32_t alignment_bytes;
    int32_t offset_bytes;
    int32_t width;
    int32_t avoid_copy;
};

/* A classic request decodes as the omni request that means the same. */
struct netperf_request {
    enum netperf_type type;
    int32_t cpu;
    struct netperf_io send;
    struct netperf_io receive;
    int32_t request_bytes;
    int32_t response_bytes;
    uint32_t flags;
    int32_t length; /* seconds; if negative, bytes or transactions; 0 is unlimited */
    int32_t family;
    int32_t socket_type;
    int32_t protocol;
    int32_t direction; /* the server's */
    int32_t server_port;
    int32_t client_port;
    int32_t burst_calls;
    int32_t interval_us;
    int32_t priority;
    int32_t tos;
    uint8_t client_address[NETPERF_ADDRESS_BYTES]; /* in network order; all zero when unset */
    uint8_t server_address[NETPERF_ADDRESS_BYTES];
    char congestion[16];
    char fill_file[32];
};

struct netperf_response {
    struct netperf_io send;
    struct netperf_io receive;
    uint32_t flags;
    float cpu_rate;
    int32_t server_port;
    int32_t burst_calls;
    int32_t interval_us;
    int32_t priority;
    int32_t tos;
    char path[NETPERF_PATH_FIELD_BYTES]; /* of a Unix-domain test, in place of the port */
};

/* CPU figures are in percent. */
struct netperf_results {
    uint64_t received_bytes;
    uint64_t sent_bytes;
    uint64_t receive_calls;
    uint64_t send_calls;
    uint64_t transactions;
    int32_t receive_buffer_bytes;
    int32_t send_buffer_bytes;
    float elapsed_s;
    float cpu_busy;
    float cpu_user;
    float cpu_system;
    float cpu_iowait;
    float cpu_irq;
    float cpu_softirq;
    int32_t cpu_method;
    int32_t cpu_count;
    int32_t peak_cpu;
    float peak_cpu_busy;
    int32_t retransmissions;
    char congestion[16];
};

struct netperf_message {
    uint8_t bytes[NETPERF_MESSAGE_BYTES];
};

/* What the reply to a sysinfo request shows the peer to be. */
enum netperf_peer { NETPERF_OTHER_SERVICE, NETPERF_VERSION_2_6, NETPERF_VERSION_2_7 };

int32_t netperf_type_of(const struct netperf_message *message);
/* Of a reply: 0, or the server's own errno value. */
int32_t netperf_error_of(const struct netperf_message *message);

/* A test that has messages of its own, from before omni. */
struct netperf_classic {
    enum transport transport;
    enum pattern pattern;
};

/* NULL for omni, and for a type that is no test. */
const struct netperf_classic *netperf_classic_of(enum netperf_type type);
/* Whether a stock client just stops and waits for the results. A stock server of such a test
 * takes a close or an empty datagram badly: it spins, or reports an error. */
bool netperf_has_no_end_mark(enum netperf_type type);

struct netperf_message netperf_encode_request(const struct netperf_request *request);
/* False for a type that is not a test that is served. */
bool netperf_decode_request(const struct netperf_message *message, struct netperf_request *request);

/* `type` is the request's, since the type in a stock reply cannot be trusted. */
struct netperf_message netperf_encode_response(enum netperf_type type,
                                               const struct netperf_response *response);
struct netperf_response netperf_decode_response(enum netperf_type type,
                                                const struct netperf_message *message);
struct netperf_message netperf_encode_results(enum netperf_type type, enum netperf_peer client,
                                              const struct netperf_results *results);
struct netperf_results netperf_decode_results(enum netperf_type type, enum netperf_peer server,
                                              const struct netperf_message *message);

/* netproof signs the unused tail of its messages, which netperf ignores. The signed tail of a reply
 * holds the reason for an error, or call counts in 64 bits. */
bool netperf_is_signed(const struct netperf_message *message);
struct netperf_message netperf_encode_error(int32_t code, const char *reason);

struct netperf_text {
    char text[NETPERF_PASSPHRASE_BYTES]; /* padded with zeros, and not yet safe to print */
};

/* Empty from a stock server. */
struct netperf_text netperf_decode_reason(const struct netperf_message *message);
struct netperf_message netperf_encode_passphrase(const char *passphrase);
struct netperf_text netperf_decode_passphrase(const struct netperf_message *message);

/* A request with no body: sysinfo or calibrate. */
struct netperf_message netperf_encode_query(enum netperf_type type);
struct netperf_message netperf_encode_sysinfo(void);
enum netperf_peer netperf_decode_sysinfo(const struct netperf_message *message);

struct netperf_calibration {
    float rate;
    int32_t cpu_count;
};

struct netperf_message netperf_encode_calibration(const struct netperf_calibration *calibration);
struct netperf_calibration netperf_decode_calibration(const struct netperf_message *message);

#endif
