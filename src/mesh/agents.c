#include "mesh/agents.h"

#include <stdlib.h>

#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "json/json.h"

/* Launches are spread out, but hosts that never answer must not hold up the others. */
enum { LAUNCHES_AT_ONCE = 32 };
#define LAUNCH_TURN_NS (2 * NS_PER_S)

/* A backstop far beyond what a sound host needs: a search for a UDP rate is many trials. */
#define TEST_SLACK_NS (120 * NS_PER_S)
#define TRIAL_SLACK_NS (30 * NS_PER_S)

/* The test that a host runs as the client. */
struct duty {
    bool running;
    uint64_t id;
    size_t server;
    uint64_t deadline_ns;
};

struct crew {
    struct mesh *mesh;
    const struct launcher *launcher;
    const struct start *start;
    uint64_t patience_ns;
    struct member *members;
    struct duty *duties;
    struct pollfd *fds;
    size_t launched;
    size_t running;
};

struct crew *crew_open(struct mesh *mesh, const struct launcher *launcher,
                       const struct start *start, uint64_t patience_ns, struct error *err)
{
    const size_t count = mesh->host_count;
    if (io_reserve_descriptors(count * MEMBER_DESCRIPTORS, err) < 0)
        return NULL;
    struct crew *const crew = malloc(sizeof *crew);
    if (crew)
        *crew = (struct crew){
            .mesh = mesh,
            .launcher = launcher,
            .start = start,
            .patience_ns = patience_ns,
            .members = calloc(count, sizeof *crew->members),
            .duties = calloc(count, sizeof *crew->duties),
            .fds = calloc(count * MEMBER_DESCRIPTORS, sizeof *crew->fds),
        };
    if (crew && crew->members && crew->duties && crew->fds)
        return crew;
    crew_close(crew);
    error_set(err, "not enough memory for %zu hosts", count);
    return NULL;
}

size_t crew_starting(const struct crew *crew)
{
    size_t count = crew->mesh->host_count - crew->launched;
    for (size_t i = 0; i < crew->launched; i++)
        count += member_starting(&crew->members[i]);
    return count;
}

size_t crew_running(const struct crew *crew)
{
    return crew->running;
}

static void launch_more(struct crew *crew)
{
    const uint64_t now_ns = clock_now_ns();
    size_t fresh = 0;
    for (size_t i = 0; i < crew->launched; i++)
        fresh += member_starting(&crew->members[i]) &&
                 now_ns < crew->members[i].launched_ns + LAUNCH_TURN_NS;
    for (; fresh < LAUNCHES_AT_ONCE && crew->launched < crew->mesh->host_count; fresh++) {
        const size_t next = crew->launched++;
        member_launch(&crew->members[next], crew->launcher, crew->mesh->hosts[next].name,
                      crew->start, crew->patience_ns);
    }
}

static uint64_t test_deadline_ns(const struct pair_request *request)
{
    const double trials = (double)u64_or(request->trials, 0) + 2;
    return clock_now_ns() + TEST_SLACK_NS + u64_or(request->max_time_ns, 0) +
           round_u64(trials * (double)(request->spec.duration_ns + TRIAL_SLACK_NS));
}

/* An address that was stated, or has worked once, is used by all. */
static struct contact contact_of(const struct crew *crew, size_t index)
{
    const struct mesh_host *const host = &crew->mesh->hosts[index];
    struct contact contact = crew->members[index].contact;
    contact_set_name(&contact, host->address[0] ? host->address : host->name);
    if (host->address[0])
        contact.addresses[0] = '\0';
    return contact;
}

void crew_test(struct crew *crew, size_t client, size_t server, struct pair_request *request)
{
    request->peer = contact_of(crew, server);
    crew->duties[client] = (struct duty){ true, request->id, server, test_deadline_ns(request) };
    crew->running++;
    struct member *const member = &crew->members[client];
    member->channel.max_frame_bytes = request->thorough ? WHOLE_RESULT_BYTES : SMALL_FRAME_BYTES;
    member_send(member, message_pack("test", &pair_request_record, request));
}

/* Returns whether `message` answers the host's test. A cancelled test may still be answered. */
static bool take_reply(struct crew *crew, size_t client, const json_t *message,
                       struct pair_reply *reply)
{
    const struct duty *const duty = &crew->duties[client];
    const json_t *const json = json_object_get(message, "result");
    if (!json)
        return false;
    struct error err;
    const int status = record_from_json(&pair_reply_record, json, reply, &err);
    if (status < 0) {
        error_prefix(&err, "it sent a malformed result");
        member_drop(&crew->members[client], err.text);
    }
    if (status < 0 || reply->id != duty->id) {
        result_free(&reply->result);
        return false;
    }
    const struct contact server = contact_of(crew, duty->server);
    if (contact_offers(&server, reply->address))
        TEXT_COPY(crew->mesh->hosts[duty->server].address, reply->address);
    return true;
}

/* Returns whether the host's test can no longer succeed, and if so ends it. */
static bool give_up(struct crew *crew, size_t client, struct result *result)
{
    const struct duty *const duty = &crew->duties[client];
    const struct mesh_host *const hosts = crew->mesh->hosts;
    const struct mesh_host *const dead = &hosts[hosts[client].error[0] ? client : duty->server];
    if (dead->error[0])
        TEXT_FORMAT(result->error, "%s %s", dead->name, dead->error);
    else if (clock_now_ns() > duty->deadline_ns)
        TEXT_FORMAT(result->error, "%s gave no result in time", hosts[client].name);
    else
        return false;
    member_send(&crew->members[client], json_pack("{sb}", "cancel", true));
    return true;
}

static void note_state(struct mesh_host *host, const struct member *member)
{
    if (member->was_ready && !host->hostname[0])
        TEXT_COPY(host->hostname, member->contact.name);
    if (member->state == MEMBER_DEAD && !host->error[0])
        TEXT_COPY(host->error, member->error.text);
}

void crew_step(struct crew *crew, crew_listener *listener, void *context)
{
    if (crew->launched < crew->mesh->host_count)
        launch_more(crew);
    members_wait(crew->members, crew->launched, crew->fds);
    /* Ctrl-C ends some launchers too, which says nothing about their hosts. */
    for (size_t i = 0; i < crew->launched && !interrupted(); i++) {
        json_t *const message =
            member_attend(&crew->members[i], &crew->fds[i * MEMBER_DESCRIPTORS]);
        note_state(&crew->mesh->hosts[i], &crew->members[i]);
        struct duty *const duty = &crew->duties[i];
        if (duty->running) {
            struct pair_reply reply = { 0 };
            if (take_reply(crew, i, message, &reply) || give_up(crew, i, &reply.result)) {
                duty->running = false;
                crew->running--;
                listener(context, duty->id, &reply.result);
                result_free(&reply.result);
            }
        }
        json_decref(message);
    }
}

void crew_close(struct crew *crew)
{
    if (!crew)
        return;
    members_close(crew->members, crew->launched);
    free(crew->members);
    free(crew->duties);
    free(crew->fds);
    free(crew);
}
