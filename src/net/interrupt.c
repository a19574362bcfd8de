#include "net/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "net/io.h"

static int arrivals[2] = { -1, -1 };
static pid_t owner;
static atomic_bool ever;

static void note_arrival(int signal_number)
{
    const int saved = errno;
    const char byte = (char)signal_number;
    atomic_store(&ever, true);
    /* A full pipe already holds arrivals. */
    const ssize_t written = write(arrivals[1], &byte, 1);
    (void)written;
    errno = saved;
}

void interrupt_on(int signal_number)
{
    if (owner != getpid()) {
        struct error err;
        io_close(&arrivals[0]);
        io_close(&arrivals[1]);
        atomic_store(&ever, false);
        /* Without the pipe the signal keeps its default action, which also ends the program. */
        if (io_pipe(arrivals, &err) < 0)
            return;
        owner = getpid();
    }
    struct sigaction action = { .sa_handler = note_arrival, .sa_flags = SA_RESTART };
    sigemptyset(&action.sa_mask);
    sigaction(signal_number, &action, NULL);
}

bool interrupted(void)
{
    return atomic_load(&ever);
}

int interrupt_fd(void)
{
    return arrivals[0];
}

bool interrupt_take(void)
{
    char byte = 0;
    return arrivals[0] >= 0 && read(arrivals[0], &byte, 1) == 1;
}
