/* The launched hosts of a mesh, and the tests that are running between them. */
#ifndef NETPROOF_MESH_AGENTS_H
#define NETPROOF_MESH_AGENTS_H

#include "model/mesh.h"
#include "remote/agent.h"

/* Called once for each test. Whatever is left in `result` is freed afterwards. */
typedef void crew_listener(void *context, uint64_t id, struct result *result);

struct crew;

/* `mesh` gives the hosts, and gains their names, addresses and errors. All the arguments must
 * outlive the crew. */
struct crew *crew_open(struct mesh *mesh, const struct launcher *launcher,
                       const struct start *start, uint64_t patience_ns, struct error *err);

/* Launches more hosts, waits briefly, and tells `listener` of the tests that have ended. */
void crew_step(struct crew *crew, crew_listener *listener, void *context);

/* Hosts that are not yet either ready or dead. */
size_t crew_starting(const struct crew *crew);
size_t crew_running(const struct crew *crew);

/* Both hosts must be in no test. Sets the request's peer. */
void crew_test(struct crew *crew, size_t client, size_t server, struct pair_request *request);

/* Ends everything on every host. Accepts NULL. */
void crew_close(struct crew *crew);

#endif
