#include "remote/agent.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "net/io.h"
#include "os/clock.h"
#include "json/json.h"

/* Longer than the far side's patience, so that a host given up for dead has stopped sending. */
#define SILENCE_NS (FAR_SILENCE_NS + 2 * HEARTBEAT_NS)
#define LAST_WORDS_NS NS_PER_S
#define EXIT_WAIT_NS NS_PER_S

enum { NOISE_MAX_BYTES = 64 * 1024, TICK_MS = 100, REAP_STEP_MS = 5, NOT_FOUND_STATUS = 127 };

/* Returns whether this byte ends a line that is not empty. */
static bool line_add(struct last_line *line, char byte)
{
    if (byte == '\n') {
        const bool ends = line->length > 0 && !line->whole;
        line->whole = true;
        return ends;
    }
    if (byte == '\r')
        return false;
    if (line->whole)
        *line = (struct last_line){ 0 };
    if (line->length + 1 < sizeof line->text)
        line->text[line->length++] = byte;
    return false;
}

static void close_pipes(struct member *member)
{
    io_close(&member->process.pipe);
    io_close(&member->process.complaints);
    channel_reset(&member->channel);
}

void member_drop(struct member *member, const char *reason)
{
    error_set(&member->error, "%s: %s", member->was_ready ? "was lost" : "did not start", reason);
    member->state = MEMBER_DEAD;
    close_pipes(member);
    if (member->process.pid)
        kill(member->process.pid, SIGTERM);
}

/* Adds whatever the launcher or the host said last. */
static void drop_quoting(struct member *member, const char *reason)
{
    char text[ERROR_TEXT_BYTES];
    TEXT_COPY(text, reason);
    /* A launcher that allocates a terminal mixes netproof's complaint into the output. */
    if (strncmp(member->noise.text, "netproof: ", strlen("netproof: ")) == 0)
        TEXT_APPEND(text, " (%s)", member->noise.text);
    else if (member->complaint.length > 0)
        TEXT_APPEND(text, " (%s)", member->complaint.text);
    else if (member->noise.length > 0)
        TEXT_APPEND(text, " (it printed '%.100s')", member->noise.text);
    member_drop(member, text);
}

static void begin_ending(struct member *member)
{
    io_close(&member->process.pipe);
    member->state = MEMBER_ENDING;
    member->deadline_ns = clock_now_ns() + LAST_WORDS_NS;
}

void member_launch(struct member *member, const struct launcher *launcher, const char *host,
                   const struct start *start, uint64_t patience_ns)
{
    const uint64_t now_ns = clock_now_ns();
    *member = (struct member){
        .state = MEMBER_LAUNCHED,
        .start = start,
        .launched_ns = now_ns,
        .deadline_ns = now_ns + patience_ns,
    };
    struct error err;
    if (launcher_start(launcher, host, &member->process, &err) < 0)
        member_drop(member, err.text);
    member->channel.in = member->channel.out = member->process.pipe;
    member->channel.max_frame_bytes = SMALL_FRAME_BYTES;
}

bool member_starting(const struct member *member)
{
    return !member->was_ready && member->state != MEMBER_UNLAUNCHED && member->state != MEMBER_DEAD;
}

static bool speaks_frames(const struct member *member)
{
    return member->state == MEMBER_GREETED || member->state == MEMBER_READY;
}

/* Messages are far smaller than the socket's buffer, so only a launcher that is stuck fills it. */
void member_send(struct member *member, json_t *message)
{
    size_t bytes = 0;
    uint8_t *const frame = message_encode(message, &bytes);
    if (!frame)
        member_drop(member, "not enough memory for a request");
    else if (speaks_frames(member) &&
             send(member->process.pipe, frame, bytes, MSG_NOSIGNAL) != (ssize_t)bytes)
        begin_ending(member);
    free(frame);
}

/* Returns -1 at the end of input. */
static ssize_t read_some(int fd, char *to, size_t size)
{
    const ssize_t count = read(fd, to, size);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    return count > 0 ? count : -1;
}

static void read_complaints(struct member *member)
{
    char bytes[4096];
    const ssize_t count = read_some(member->process.complaints, bytes, sizeof bytes);
    if (count < 0)
        io_close(&member->process.complaints);
    for (ssize_t i = 0; i < count; i++)
        line_add(&member->complaint, bytes[i]);
}

static void answer_greeting(struct member *member, const char *version)
{
    if (strcmp(version, GREETING_VERSION) != 0) {
        char reason[ERROR_TEXT_BYTES];
        TEXT_FORMAT(reason,
                    "its netproof speaks version %.10s on the pipes and this one version %s; "
                    "install the same release on both",
                    version, GREETING_VERSION);
        member_drop(member, reason);
        return;
    }
    member->noise = (struct last_line){ 0 };
    member->complaint = (struct last_line){ 0 };
    member->state = MEMBER_GREETED;
    member_send(member, message_pack("start", &start_record, member->start));
}

/* Skips banners and the output of login scripts. Nothing follows a greeting until it is answered.
 */
static void read_greeting(struct member *member)
{
    char bytes[4096];
    const ssize_t count = read_some(member->process.pipe, bytes, sizeof bytes);
    if (count < 0) {
        begin_ending(member);
        return;
    }
    for (ssize_t i = 0; i < count; i++) {
        if (line_add(&member->noise, bytes[i]) &&
            strncmp(member->noise.text, GREETING_PREFIX, strlen(GREETING_PREFIX)) == 0) {
            answer_greeting(member, member->noise.text + strlen(GREETING_PREFIX));
            return;
        }
    }
    member->noise_bytes += (size_t)count;
    if (member->noise_bytes > NOISE_MAX_BYTES)
        drop_quoting(member, "64 KiB of other output came instead of netproof's greeting");
}

static void take_ready(struct member *member, const json_t *json)
{
    struct ready ready = { 0 };
    struct error err;
    if (record_from_json(&ready_record, json, &ready, &err) < 0) {
        error_prefix(&err, "its answer is malformed");
        member_drop(member, err.text);
    } else if (ready.error[0]) {
        member_drop(member, ready.error);
    } else if (ready.contact.port == 0 || ready.contact.port > UINT16_MAX) {
        member_drop(member, "its answer names no port");
    } else {
        member->contact = ready.contact;
        member->state = MEMBER_READY;
        member->was_ready = true;
    }
}

static json_t *read_message(struct member *member)
{
    json_t *message = NULL;
    struct error err;
    const int taken = channel_take(&member->channel, &message, &err);
    if (taken < 0 && err.code == ECONNRESET) {
        begin_ending(member);
    } else if (taken < 0) {
        error_prefix(&err, "something else writes to its standard output");
        member_drop(member, err.text);
    }
    if (taken <= 0)
        return NULL;
    if (member->state == MEMBER_READY && json_object_size(message) > 0)
        return message;
    if (json_object_size(message) > 0)
        take_ready(member, json_object_get(message, "ready"));
    json_decref(message);
    return NULL;
}

static bool reap(struct member *member, int *status)
{
    if (member->process.pid && waitpid(member->process.pid, status, WNOHANG) != 0)
        member->process.pid = 0;
    return member->process.pid == 0;
}

static void finish_ending(struct member *member, bool overdue)
{
    int status = 0;
    if (member->process.complaints >= 0 && !overdue)
        return;
    if (!reap(member, &status)) {
        if (overdue)
            drop_quoting(member, "its pipe closed");
    } else if (WIFSIGNALED(status)) {
        drop_quoting(member,
                     phrase_of("the launcher was ended by signal %d", WTERMSIG(status)).text);
    } else if (WEXITSTATUS(status) == NOT_FOUND_STATUS) {
        drop_quoting(member, "netproof was not found there; install it or give --remote-path");
    } else {
        drop_quoting(member,
                     phrase_of("the launcher ended with status %d", WEXITSTATUS(status)).text);
    }
}

static void keep_time(struct member *member)
{
    const uint64_t now_ns = clock_now_ns();
    if (member->state == MEMBER_ENDING) {
        finish_ending(member, now_ns > member->deadline_ns);
    } else if (member_starting(member) && now_ns > member->deadline_ns) {
        const struct phrase waited = format_duration(member->deadline_ns - member->launched_ns);
        drop_quoting(member, phrase_of("no answer within %s", waited.text).text);
    } else if (member->state == MEMBER_READY && now_ns > member->channel.heard_ns + SILENCE_NS) {
        drop_quoting(member, phrase_of("silent for %g s", seconds_of(SILENCE_NS)).text);
    } else if (speaks_frames(member) && now_ns >= member->beat_ns) {
        /* Beats fall on the same instants for all, so that one wait collects many echoes. */
        member->beat_ns = (now_ns / HEARTBEAT_NS + 1) * HEARTBEAT_NS;
        member_send(member, json_object());
    }
}

void members_wait(const struct member *members, size_t count, struct pollfd *fds)
{
    int timeout_ms = TICK_MS;
    for (size_t i = 0; i < count; i++) {
        const struct launched *const process = &members[i].process;
        const bool launched = members[i].state != MEMBER_UNLAUNCHED;
        struct pollfd *const own = &fds[i * MEMBER_DESCRIPTORS];
        own[0] = (struct pollfd){ .fd = launched ? process->pipe : -1, .events = POLLIN };
        own[1] = (struct pollfd){ .fd = launched ? process->complaints : -1, .events = POLLIN };
        if (members[i].state == MEMBER_ENDING)
            timeout_ms = REAP_STEP_MS;
    }
    poll(fds, (nfds_t)(count * MEMBER_DESCRIPTORS), timeout_ms);
}

json_t *member_attend(struct member *member, const struct pollfd fds[MEMBER_DESCRIPTORS])
{
    json_t *message = NULL;
    if (fds[1].revents && member->process.complaints >= 0)
        read_complaints(member);
    if (fds[0].revents && member->state == MEMBER_LAUNCHED)
        read_greeting(member);
    else if (fds[0].revents && speaks_frames(member))
        message = read_message(member);
    keep_time(member);
    return message;
}

static void await_exits(struct member *members, size_t count)
{
    const uint64_t deadline_ns = clock_now_ns() + EXIT_WAIT_NS;
    for (size_t i = 0; i < count; i++)
        while (!reap(&members[i], NULL) && clock_now_ns() < deadline_ns)
            poll(NULL, 0, REAP_STEP_MS);
}

void members_close(struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (member_starting(&members[i]))
            member_drop(&members[i], "the run ended first");
        else if (members[i].state == MEMBER_READY)
            shutdown(members[i].process.pipe, SHUT_WR);
    }
    await_exits(members, count);
    static const int signals[] = { SIGTERM, SIGKILL };
    for (size_t step = 0; step < COUNT_OF(signals); step++) {
        for (size_t i = 0; i < count; i++)
            if (members[i].process.pid)
                kill(members[i].process.pid, signals[step]);
        await_exits(members, count);
    }
    for (size_t i = 0; i < count; i++)
        if (members[i].state != MEMBER_UNLAUNCHED)
            close_pipes(&members[i]);
}
