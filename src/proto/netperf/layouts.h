/* Where each field lies in netperf's messages. Only the codec needs this. */
#ifndef NETPROOF_PROTO_NETPERF_LAYOUTS_H
#define NETPROOF_PROTO_NETPERF_LAYOUTS_H

#include "proto/netperf/codec.h"

enum {
    BODY_AT = 8,
    SIGNATURE_AT = 320, /* past the last byte that any version of netperf uses */
    COUNTS_AT = 336,
    REASON_AT = 352,
};

enum encoding {
    AS_WORD,   /* an int32_t, uint32_t or float */
    AS_WIDE,   /* a uint64_t */
    AS_LOW,    /* the low half of a uint64_t */
    AS_DOUBLE, /* a uint64_t that travels as a double */
    AS_FLAG,   /* one bit of a uint32_t that travels as a whole word */
    AS_BYTES,
    AS_TEXT,
    AS_PATH, /* text that travels as words; both ends have the same byte order */
};

struct wire_field {
    size_t at; /* in the message */
    size_t member;
    enum encoding encoding;
    uint32_t detail; /* the bit of a flag, else the size of the member */
};

struct wire_layout {
    const struct wire_field *fields;
    size_t count;
};

struct test_messages {
    enum netperf_type type;
    struct netperf_classic classic;
    struct wire_layout request, response, results;
};

/* Omni's for a type that is no classic test. */
const struct test_messages *messages_of(enum netperf_type type);
struct wire_layout results_layout(enum netperf_type type, enum netperf_peer peer);
extern const struct wire_layout signed_counts_layout, calibration_layout;

#endif
