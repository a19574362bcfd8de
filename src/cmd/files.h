/* Writing a file so that a reader sees the old one or the new one, whole. */
#ifndef NETPROOF_CMD_FILES_H
#define NETPROOF_CMD_FILES_H

#include <stdio.h>

#include "base/error.h"

struct draft {
    FILE *stream;
    const char *name; /* as the user gave it */
    char *path;       /* with links followed */
    char *temporary;  /* NULL for a device or a pipe, which is written in place */
};

int file_check_writable(const char *path, struct error *err);

int draft_open(struct draft *draft, const char *path, struct error *err);
/* Both end the draft. */
int draft_commit(struct draft *draft, struct error *err);
void draft_discard(struct draft *draft);

#endif
