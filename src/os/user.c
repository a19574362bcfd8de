#include <errno.h>
#include <grp.h>
#include <unistd.h>

#include "os/layer.h"

int os_become_user(uid_t uid, gid_t gid)
{
    if (setgroups(1, &gid) < 0 || setgid(gid) < 0 || setuid(uid) < 0)
        return -errno;
    const int status = uid == 0 ? 0 : os_drop_rights();
    if (status < 0)
        return status;
    const bool can_return = uid != 0 && setuid(0) == 0;
    return can_return ? -EPERM : 0;
}
