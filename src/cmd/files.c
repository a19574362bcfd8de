#include "cmd/files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int draft_failed(struct draft *draft, struct error *err)
{
    error_sys(err, errno != 0 ? errno : EIO, "cannot write '%s'", draft->name);
    draft_discard(draft);
    return -1;
}

static mode_t usual_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_beside(struct draft *draft, mode_t mode)
{
    static const char suffix[] = ".XXXXXX";
    const size_t size = strlen(draft->path) + sizeof suffix;
    char *const name = malloc(size);
    if (!name)
        return NULL;
    snprintf(name, size, "%s%s", draft->path, suffix);
    const int fd = mkstemp(name);
    if (fd < 0) {
        free(name);
        return NULL;
    }
    draft->temporary = name;
    fchmod(fd, mode);
    FILE *const stream = fdopen(fd, "w");
    if (!stream)
        close(fd);
    return stream;
}

/* The descriptor, 1 or 2, that already writes to this file, as /dev/stdout may; else -1. */
static int standard_descriptor_of(const struct stat *file)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat open;
        if (fstat(fd, &open) == 0 && open.st_dev == file->st_dev && open.st_ino == file->st_ino)
            return fd;
    }
    return -1;
}

int draft_open(struct draft *draft, const char *path, struct error *err)
{
    *draft = (struct draft){ .name = path };
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && standard_descriptor_of(&old) >= 0) {
        draft->stream = fdopen(dup(standard_descriptor_of(&old)), "w");
    } else if (exists && !S_ISREG(old.st_mode)) {
        draft->stream = fopen(path, "w");
    } else if (!exists || access(path, W_OK) == 0) {
        draft->path = exists ? realpath(path, NULL) : strdup(path);
        if (draft->path)
            draft->stream = open_beside(draft, exists ? old.st_mode & 0777 : usual_mode());
    }
    return draft->stream ? 0 : draft_failed(draft, err);
}

int draft_commit(struct draft *draft, struct error *err)
{
    if (fflush(draft->stream) != 0 || ferror(draft->stream) ||
        (draft->temporary &&
         (fsync(fileno(draft->stream)) < 0 || rename(draft->temporary, draft->path) < 0)))
        return draft_failed(draft, err);
    free(draft->temporary);
    draft->temporary = NULL;
    draft_discard(draft);
    return 0;
}

void draft_discard(struct draft *draft)
{
    if (draft->stream)
        fclose(draft->stream);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->path);
    *draft = (struct draft){ .name = draft->name };
}

/* Opening a named pipe just to try it would end its reader's input. */
int file_check_writable(const char *path, struct error *err)
{
    struct stat old;
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return 0;
    struct draft draft;
    const int status = draft_open(&draft, path, err);
    draft_discard(&draft);
    return status;
}
