/* The launched hosts of a mesh, and the tests that are running between them. */
#ifndef NETPROOF_MESH_AGENTS_H
#define NETPROOF_MESH_AGENTS_H

#include "model/mesh.h"
#include "remote/agent.h"

/* Called once for each test. Whatever is left in `result` is freed afterwards. */
typedef void result_handler(void *context, uint64_t id, struct result *result);

struct agent_set;

/* `mesh` gives the hosts, and gains their names, addresses and errors. All the arguments must
 * outlive the set. */
struct agent_set *agent_set_open(struct mesh *mesh, const struct launcher *launcher,
                                 const struct start *start, uint64_t timeout_ns, struct error *err);

/* Launches more hosts, waits briefly, and tells `on_result` of the tests that have ended. */
void agent_set_step(struct agent_set *set, result_handler *on_result, void *context);

/* Hosts that are not yet either ready or dead. */
size_t agent_set_starting(const struct agent_set *set);
size_t agent_set_running(const struct agent_set *set);

/* Both hosts must be in no test. Sets the request's peer. */
void agent_set_start_test(struct agent_set *set, size_t client, size_t server,
                          struct pair_request *request);

/* Ends everything on every host. Accepts NULL. */
void agent_set_close(struct agent_set *set);

#endif
