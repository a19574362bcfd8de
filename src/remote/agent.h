/* The launching side of one `netproof serve --stdio`. Only members_wait and members_close wait. */
#ifndef NETPROOF_REMOTE_AGENT_H
#define NETPROOF_REMOTE_AGENT_H

#include <poll.h>

#include "proto/channel.h"
#include "remote/agent_message.h"
#include "remote/launcher.h"

enum { MEMBER_DESCRIPTORS = 2 };

enum member_state {
    MEMBER_UNLAUNCHED,
    MEMBER_LAUNCHED, /* its greeting is awaited */
    MEMBER_GREETED,
    MEMBER_READY,
    MEMBER_ENDING, /* its pipe has closed, and the launcher may yet say why */
    MEMBER_DEAD,
};

/* The latest line of a stream. */
struct last_line {
    char text[256];
    size_t length;
    bool whole;
};

/* A zeroed one is unlaunched. */
struct member {
    enum member_state state;
    struct launched process;
    struct channel channel;
    const struct start *start;
    uint64_t launched_ns;
    uint64_t deadline_ns; /* of the launch, or of the ending */
    uint64_t beat_ns;     /* when the next heartbeat is due */
    size_t noise_bytes;
    struct last_line noise;
    struct last_line complaint;
    bool was_ready;
    struct contact contact; /* as the host gave it */
    struct error error;     /* why it is dead */
};

/* `start` must outlive the member. A failure leaves it dead. */
void member_launch(struct member *member, const struct launcher *launcher, const char *host,
                   const struct start *start, uint64_t patience_ns);
bool member_starting(const struct member *member);

/* Waits briefly for any of them to speak. `fds` has MEMBER_DESCRIPTORS entries for each. */
void members_wait(const struct member *members, size_t count, struct pollfd *fds);

/* Reads what members_wait found in this member's entries, sends a heartbeat if one is due and
 * enforces the deadlines. Returns a message for the caller to handle and release, or NULL. */
json_t *member_attend(struct member *member, const struct pollfd fds[MEMBER_DESCRIPTORS]);

/* Takes over `message`. */
void member_send(struct member *member, json_t *message);
/* Declares it dead, and tells the launcher to end. */
void member_drop(struct member *member, const char *reason);

/* Closes the pipes and reaps the launchers, by force if they linger. */
void members_close(struct member *members, size_t count);

#endif
