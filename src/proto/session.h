/* A client's session with one server, in any protocol. */
#ifndef NETPROOF_PROTO_SESSION_H
#define NETPROOF_PROTO_SESSION_H

#include "model/terms.h"
#include "net/address.h"
#include "proto/channel.h"
#include "proto/key.h"
#include "proto/progress.h"
#include "stats/delays.h"
#include "stats/stop_rule.h"

enum { DEFAULT_PORT = 12865, IPERF3_PORT = 5201 };
#define SESSION_OPEN_LIMIT_NS (4500 * NS_PER_MS)

struct target {
    char host[HOST_NAME_BYTES]; /* empty: an embedded server on loopback */
    uint64_t port;
    char bind[HOST_NAME_BYTES];
    char interface[INTERFACE_NAME_BYTES]; /* the card or VRF that every socket keeps to, or empty */
    enum family family;
    enum protocol_id protocol;
    struct shared_key key;
    bool copy; /* with `ssh`: send this program there first */
    bool ssh;  /* start the server on `host` through ssh */
    const char *remote_path;
    bool tries_usual_ports; /* of other protocols, if `port` is closed */
    /* Other sessions may run trials before this one does, so it must not hold on to a server that
     * takes one client at a time. */
    bool takes_turns;
    /* Tells the user of a change of port or of a wait; may be NULL. */
    void (*notice)(const char *text);
};

/* What is known of an iperf3 server from one trial to the next. */
struct iperf3_session {
    char cookie[37];
    bool sent_cookie; /* on the present connection, whose answer has not been taken */
    bool has_tested;
    bool told_busy;
    bool refuses_window;
    bool sends_in_bursts; /* an old release, known by its results */
};

/* Only protocols look inside. */
struct session {
    struct target target;
    enum protocol_id protocol;
    struct address server;
    struct address source; /* unset unless the user chose one */
    struct host hosts[END_COUNT];
    struct terms server_accepts;    /* in netproof's protocol */
    uint64_t limit_bits_per_second; /* that the user set on all traffic; 0 for none */
    uint64_t rested_ns;             /* when the last trial's traffic has been made up for */
    bool opened;
    bool knows_path_mtu;
    bool lost;
    bool has_echo;          /* which keeps the server from dropping an idle connection */
    struct channel channel; /* the control connection; `in` is -1 while there is none */
    uint64_t idle_since_ns;
    struct delay_log delays;
    uint64_t handshake_ns; /* the round trip, for a protocol that has no heartbeats */
    struct iperf3_session iperf3;

    const struct progress_sink *sink; /* these five are of the running trial */
    struct stop_rule *stop_rule;      /* NULL: it runs for its whole length */
    struct progress progress;
    uint64_t shown_work;
    uint64_t shown_at_ns;
};

/* The local address and interface that the user chose; unset where there is none. */
int target_source(const struct target *target, struct address *source, struct error *err);

/* Connects to a listening server, authenticates and learns about both hosts, all within 5 s. */
struct session *session_open(const struct target *target, struct error *err);

/* Fills the hosts, the family and the protocol. */
void session_describe(const struct session *session, struct result *result);

/* Runs one trial on fresh data connections. `trial` always holds whatever was seen and must be
 * freed; unless it is complete, -1 is returned with its reason. A trial in which nothing arrives is
 * complete. After a failure the session goes on if session_alive says so. */
int session_trial(struct session *session, const struct spec *spec, const char *stage,
                  const struct progress_sink *sink, struct trial *trial, struct error *err);
/* Lets the trials that follow end once `rule` is met, until it is called with NULL. */
void session_stop_by(struct session *session, struct stop_rule *rule);
/* Keeps the control traffic, and the trials taken together, to the rate of the user's stream. */
void session_limit_rate(struct session *session, uint64_t bits_per_second);
/* Makes the trials that follow, which must have one flow, open it from this port; 0 for any. */
void session_use_port(struct session *session, uint16_t port);
bool session_alive(const struct session *session);
/* The idle round trip, which includes the time that the server takes to answer. */
uint64_t session_rtt_ns(const struct session *session);
/* The same for planning a stream, without the long waits of a server that is short of CPU. */
uint64_t session_path_rtt_ns(const struct session *session);

/* Accepts NULL. */
void session_close(struct session *session);

/* For protocols: replaces the control connection with a new one to the same server. */
int session_reconnect(struct session *session, uint64_t deadline_ns, struct error *err);
void session_disconnect(struct session *session);
/* For protocols: the server of another has answered. The session changes to that one if it may.
 * Returns -1 with the code EPROTONOSUPPORT either way. */
int session_meet_other(struct session *session, enum protocol_id other, struct error *err);
void session_notice(const struct session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For protocols: `work` is the bits or transactions since the trial began. */
void session_show_progress(struct session *session, bool steady, uint64_t at_ns, uint64_t work);

#endif
