#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "os/layer.h"

static struct option_place place_for(int fd, enum os_option option)
{
    struct sockaddr_storage own = { 0 };
    socklen_t length = sizeof own;
    const bool named = getsockname(fd, (struct sockaddr *)&own, &length) == 0;
    return os_option_place(option, named && own.ss_family == AF_INET6);
}

static int set_one(int fd, enum os_option option, uint64_t value)
{
    const struct option_place place = place_for(fd, option);
    if (!place.name)
        return -ENOTSUP;
    if (place.unsigned_long) {
        const unsigned long wide = (unsigned long)min_u64(value, ULONG_MAX);
        return setsockopt(fd, place.level, place.name, &wide, sizeof wide) < 0 ? -errno : 0;
    }
    if (value > INT_MAX)
        return -ERANGE;
    const int narrow = value && place.on ? place.on : (int)value;
    return setsockopt(fd, place.level, place.name, &narrow, sizeof narrow) < 0 ? -errno : 0;
}

int os_option_set(int fd, enum os_option option, uint64_t value)
{
    if (option != OS_OPTION_KEEPALIVE_PROBES)
        return set_one(fd, option, value);
    const int on = value != 0;
    if (setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) < 0)
        return -errno;
    if (!on)
        return 0;
    int status = set_one(fd, OS_OPTION_KEEPALIVE_IDLE_SECONDS, 1);
    if (status == 0)
        status = set_one(fd, OS_OPTION_KEEPALIVE_INTERVAL_SECONDS, 1);
    return status < 0 ? status : set_one(fd, option, value);
}

struct opt_u64 os_option_get(int fd, enum os_option option)
{
    const struct option_place place = place_for(fd, option);
    union {
        int narrow;
        unsigned long wide;
    } value = { .wide = 0 };
    socklen_t length = place.unsigned_long ? sizeof value.wide : sizeof value.narrow;
    if (!place.name || getsockopt(fd, place.level, place.name, &value, &length) < 0)
        return UNKNOWN_U64;
    if (length != sizeof value.narrow)
        return known_u64(value.wide);
    return known_u64(place.on ? value.narrow == place.on : (unsigned)value.narrow);
}

static int set_text(int fd, struct option_place place, const char *text)
{
    const socklen_t length = (socklen_t)strlen(text) + 1;
    return setsockopt(fd, place.level, place.name, text, length) < 0 ? -errno : 0;
}

int os_congestion_set(int fd, const char *name)
{
    const struct option_place place = place_for(fd, OS_OPTION_CONGESTION);
    if (!place.name)
        return -ENOTSUP;
    int status = set_text(fd, place, name);
    if (status == -EPERM && os_use_congestion_right(true)) {
        status = set_text(fd, place, name);
        os_use_congestion_right(false);
    }
    return status == -ESRCH ? -ENOENT : status; /* FreeBSD's word for an unknown algorithm */
}

void os_congestion_get(int fd, char name[CONGESTION_NAME_BYTES])
{
    const struct option_place place = place_for(fd, OS_OPTION_CONGESTION);
    char raw[64] = "";
    socklen_t length = sizeof raw - 1;
    const bool known = place.name && getsockopt(fd, place.level, place.name, raw, &length) == 0;
    text_copy(name, CONGESTION_NAME_BYTES, known ? raw : "");
}
