#include "remote/ssh.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "remote/agent.h"

/* A person may have a password to type or a host key to check. */
#define ATTENDED_PATIENCE_NS (120 * NS_PER_S)
#define UNATTENDED_PATIENCE_NS (30 * NS_PER_S)
#define SSH_CONFIG_NS (3 * NS_PER_S)

struct remote {
    struct start start;
    struct member member; /* the keeper's alone while that runs */
    pthread_t keeper;
    bool kept;
    atomic_bool closing;
};

static void attend(struct member *member)
{
    struct pollfd fds[MEMBER_DESCRIPTORS];
    members_wait(member, 1, fds);
    json_decref(member_attend(member, fds));
}

static void *keep_beating(void *context)
{
    struct remote *const remote = context;
    while (!atomic_load(&remote->closing))
        attend(&remote->member);
    return NULL;
}

/* The keeper takes no signals: they are meant for the test. */
static int start_keeper(struct remote *remote, struct error *err)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&remote->keeper, NULL, keep_beating, remote);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    remote->kept = code == 0;
    return remote->kept ? 0 : error_sys(err, code, "cannot start a thread");
}

/* Replaces an alias by the HostName that ssh's configuration gives it. Behind address translation,
 * as in a cloud, that is the only address that works. */
static void follow_alias(const char *destination, struct contact *contact)
{
    static const char label[] = "\nhostname ";
    struct launcher query;
    struct launched ssh;
    struct error ignored;
    if (launcher_parse(&query, "ssh -G {host}", &ignored) < 0 ||
        launcher_start(&query, destination, &ssh, &ignored) < 0)
        return;
    char settings[4096] = "\n";
    /* The text is shorter or longer than the buffer; either way the name is near its start. */
    io_read_exact(ssh.pipe, settings + 1, sizeof settings - 2, clock_now_ns() + SSH_CONFIG_NS,
                  &ignored);
    const char *name = strstr(settings, label);
    if (name) {
        name += strlen(label);
        TEXT_FORMAT(contact->name, "%.*s", (int)strcspn(name, "\r\n"), name);
    }
    io_close(&ssh.pipe);
    io_close(&ssh.complaints);
    kill(ssh.pid, SIGKILL);
    while (waitpid(ssh.pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static int launch(struct remote *remote, const struct target *target, struct error *err)
{
    struct launcher ssh;
    if (launcher_parse(&ssh, "ssh {host}", err) < 0 ||
        launcher_add_server(&ssh, target->remote_path, err) < 0)
        return -1;
    struct member *const member = &remote->member;
    member_launch(member, &ssh, target->host, &remote->start,
                  isatty(STDERR_FILENO) ? ATTENDED_PATIENCE_NS : UNATTENDED_PATIENCE_NS);
    while (member_starting(member) && !interrupted())
        attend(member);
    if (interrupted())
        return error_sys(err, EINTR, "start netproof on %s", target->host);
    if (member->state == MEMBER_DEAD)
        return error_set(err, "netproof on %s %s", target->host, member->error.text);
    return 0;
}

static int connect_target(struct remote *remote, struct target *target, struct error *err)
{
    target->key = key_random();
    start_set_key(&remote->start, &target->key);
    remote->start.port = target->port;
    if (launch(remote, target, err) < 0)
        return -1;
    struct contact contact = remote->member.contact;
    if (start_keeper(remote, err) < 0)
        return -1;
    contact_set_name(&contact, target->host);
    follow_alias(target->host, &contact);
    return contact_choose(&contact, target, err);
}

struct remote *remote_start_ssh(struct target *target, struct error *err)
{
    struct remote *const remote = calloc(1, sizeof *remote);
    if (!remote) {
        error_sys(err, ENOMEM, "start ssh");
        return NULL;
    }
    if (connect_target(remote, target, err) == 0)
        return remote;
    remote_close(remote);
    return NULL;
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    atomic_store(&remote->closing, true);
    if (remote->kept)
        pthread_join(remote->keeper, NULL);
    members_close(&remote->member, 1);
    free(remote);
}
