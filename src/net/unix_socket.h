/* The socket files of the Unix-domain transports. */
#ifndef NETPROOF_NET_UNIX_SOCKET_H
#define NETPROOF_NET_UNIX_SOCKET_H

#include <sys/un.h>

#include "base/error.h"

/* A zeroed one is none. */
struct socket_file {
    struct sockaddr_un address;
};

/* Binds to a new file with a random name in `folder`, which every user may connect to. The path
 * is 22 bytes longer than the folder's. Not for use while other threads create files. */
int unix_bind(int fd, const char *folder, struct socket_file *file, struct error *err);
/* Sockets that have connected to it stay connected. */
void unix_remove(struct socket_file *file);

/* Connects to a path that a peer gave. So that the peer cannot point this end at another
 * program's socket, the socket there must itself have been bound to that path, under a name
 * that netperf or netproof gives. After a failure the caller must send nothing. */
int unix_connect(int fd, const char *path, struct error *err);

#endif
