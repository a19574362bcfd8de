#include "cmd/files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int atomic_file_failed(struct atomic_file *file, struct error *err)
{
    error_sys(err, errno != 0 ? errno : EIO, "cannot write '%s'", file->name);
    atomic_file_discard(file);
    return -1;
}

static mode_t usual_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_beside(struct atomic_file *file, mode_t mode)
{
    static const char suffix[] = ".XXXXXX";
    const size_t size = strlen(file->path) + sizeof suffix;
    char *const name = malloc(size);
    if (!name)
        return NULL;
    snprintf(name, size, "%s%s", file->path, suffix);
    const int fd = mkstemp(name);
    if (fd < 0) {
        free(name);
        return NULL;
    }
    file->temporary = name;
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

int atomic_file_open(struct atomic_file *file, const char *path, struct error *err)
{
    *file = (struct atomic_file){ .name = path };
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && standard_descriptor_of(&old) >= 0) {
        file->stream = fdopen(dup(standard_descriptor_of(&old)), "w");
    } else if (exists && !S_ISREG(old.st_mode)) {
        file->stream = fopen(path, "w");
    } else if (!exists || access(path, W_OK) == 0) {
        file->path = exists ? realpath(path, NULL) : strdup(path);
        if (file->path)
            file->stream = open_beside(file, exists ? old.st_mode & 0777 : usual_mode());
    }
    return file->stream ? 0 : atomic_file_failed(file, err);
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (file->temporary &&
         (fsync(fileno(file->stream)) < 0 || rename(file->temporary, file->path) < 0)))
        return atomic_file_failed(file, err);
    free(file->temporary);
    file->temporary = NULL;
    atomic_file_discard(file);
    return 0;
}

void atomic_file_discard(struct atomic_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct atomic_file){ .name = file->name };
}

/* Opening a named pipe just to try it would end its reader's input. */
int file_check_writable(const char *path, struct error *err)
{
    struct stat old;
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return 0;
    struct atomic_file file;
    const int status = atomic_file_open(&file, path, err);
    atomic_file_discard(&file);
    return status;
}
