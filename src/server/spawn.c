#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net/io.h"
#include "server/internal.h"

/* A pipe that the parent's caller reads must not stay open through this process. */
static _Noreturn void run_server(struct server *server, int stop_fd)
{
    struct error err;
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    dup2(stop_fd, STDIN_FILENO);
    dup2(stop_fd, STDOUT_FILENO);
    server->stop_fd = stop_fd;
    _exit(server_run(server, &err) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

int server_spawn(const struct server_config *config, struct spawned_server *spawned,
                 struct error *err)
{
    int stop_fd[2];
    struct server *const server = server_listen(config, err);
    if (!server || io_pipe(stop_fd, err) < 0) {
        server_close(server);
        return -1;
    }
    const pid_t pid = fork();
    const int code = errno;
    if (pid == 0) {
        close(stop_fd[1]);
        run_server(server, stop_fd[0]);
    }
    const uint16_t port = server->port;
    close(stop_fd[0]);
    server_close(server);
    if (pid < 0) {
        close(stop_fd[1]);
        return error_sys(err, code, "cannot start a server process");
    }
    *spawned = (struct spawned_server){ .pid = pid, .stop_fd = stop_fd[1], .port = port };
    return 0;
}

/* The pipe is written to as well as closed, since a later fork may hold a copy of it. */
void server_reap(struct spawned_server *spawned)
{
    if (spawned->pid == 0)
        return;
    if (write(spawned->stop_fd, "", 1) < 0)
        kill(spawned->pid, SIGTERM);
    io_close(&spawned->stop_fd);
    kill(spawned->pid, SIGCONT);
    while (waitpid(spawned->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    spawned->pid = 0;
}
