/* Writing a file so that a reader sees the old one or the new one, whole. */
#ifndef NETPROOF_CMD_FILES_H
#define NETPROOF_CMD_FILES_H

#include <stdio.h>

#include "base/error.h"

struct atomic_file {
    FILE *stream;
    const char *name; /* as the user gave it */
    char *path;       /* with links followed */
    char *temporary;  /* NULL for a device or a pipe, which is written in place */
};

int file_check_writable(const char *path, struct error *err);

int atomic_file_open(struct atomic_file *file, const char *path, struct error *err);
/* Both close the file. */
int atomic_file_commit(struct atomic_file *file, struct error *err);
void atomic_file_discard(struct atomic_file *file);

#endif
