/* The inside of a server, for the files that make it up. */
#ifndef NETPROOF_SERVER_INTERNAL_H
#define NETPROOF_SERVER_INTERNAL_H

#include <sys/types.h>

#include "proto/native/opening.h"
#include "server/server.h"

enum { SERVER_MAX_ADDRESSES = 8, MAX_PENDING = 1024 };

/* A connection that has not yet said what it is. It costs no process. */
struct pending_connection {
    int fd;
    struct address peer;
    uint64_t deadline_ns;
    size_t filled_bytes;
    bool held; /* a data connection whose child cannot take it just now */
    uint8_t bytes[OPENING_BYTES];
};

/* A child process and its client. */
struct child {
    pid_t pid; /* 0: free */
    int pass_fd;
    struct address peer;
    uint64_t started_ns;
    uint8_t token[SESSION_TOKEN_BYTES];
};

struct server {
    const struct server_config *config;
    uint16_t port;
    int listeners[SERVER_MAX_ADDRESSES];
    int udp_sockets[SERVER_MAX_ADDRESSES]; /* UDP, for tickets; -1 where that port is taken */
    size_t address_count;
    int stop_fd; /* the server ends when this becomes readable; or -1 */
    struct pending_connection pending[MAX_PENDING];
    size_t pending_count;
    struct slots *slots;
    struct child *children; /* policy.max_clients of them */
    size_t child_count;
    bool has_served;
    uint64_t next_log_ns;
};

/* server_open, without giving up root. */
struct server *server_listen(const struct server_config *config, struct error *err);
/* Closes every descriptor of the listener but `kept`. */
void server_close_descriptors(struct server *server, int kept);

/* With no name, root becomes "nobody" where it can, and anyone else stays who they are. */
int become_user(const char *name, struct error *err);

/* Closes one pending connection other than `spared`, to free its descriptor. False if there is
 * none. */
bool listener_make_room(struct server *server, const struct pending_connection *spared);

/* Starts a child for a connection whose opening is whole, or refuses it. */
void children_admit(struct server *server, const struct pending_connection *pending);
/* Passes a flow to the child that holds its token; `fd` is -1 for a datagram. Returns false if
 * that child is busy and it is worth trying again. */
bool children_pass_flow(struct server *server, const struct ticket *ticket,
                        const struct address *peer, int fd);
void children_reap(struct server *server);
/* Ends every child, by force after a moment. */
void children_stop(struct server *server);

#endif
