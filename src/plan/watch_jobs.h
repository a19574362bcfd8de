/* What a watch has its child processes do (job.h). Each takes the struct above it as its context.
 */
#ifndef NETPROOF_PLAN_WATCH_JOBS_H
#define NETPROOF_PLAN_WATCH_JOBS_H

#include "plan/plan.h"
#include "run/prober.h"
#include "watch/watcher.h"

enum { WATCH_ECHOES_PER_SECOND = 25, WATCH_HANDSHAKES_PER_SECOND = 5 };

struct contact_order {
    const struct plan *plan;
    int pass_fd; /* takes the echo's socket (proto/fd_pass.h), before the answer is sent */
};

struct contact_answer {
    struct error error; /* the rest is known only if this is empty */
    struct watch_contact contact;
    struct target target; /* reaches that very server, with no search and no ssh */
    struct address server;
    struct address source;
    struct error no_echo; /* why there is none */
};

/* Reaches the server. After its answer it holds the echo's session, or a server that ssh started,
 * for as long as there is one. */
void contact_job(const void *context, int fd);
/* What is known of the two ends without a connection. */
struct watch_contact contact_of_plan(const struct plan *plan);

struct survey_order {
    struct survey_request request;
    struct prober *prober; /* always the same, so that routers hash its probes to one path */
    uint64_t rtt_ns;
};

/* Answers with a struct hop_survey. */
void survey_job(const void *context, int fd);

struct test_order {
    struct test_request request;
    const struct plan *plan;
    const struct contact_answer *server;
    bool awaits_room; /* at a server that is about to lose a client */
};

/* Answers with a struct test_report. */
void test_job(const void *context, int fd);

/* The requirements that each test has to meet. The trickle answers for the others. */
#define TEST_GAUGES (GAUGE_BIT(GAUGE_RATE) | GAUGE_BIT(GAUGE_SHARE) | GAUGE_BIT(GAUGE_LOADED_RTT))

#endif
