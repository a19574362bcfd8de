#include "run/io/technique.h"

#include "base/text.h"
#include "os/datapath.h"

void techniques_text(unsigned techniques, char *to, size_t size)
{
    const struct {
        enum technique technique;
        const char *name;
    } names[] = {
        { TECHNIQUE_CONNECT, "connect" },
        { TECHNIQUE_ACCEPT, "accept" },
        { TECHNIQUE_SEND, "send" },
        { TECHNIQUE_WRITE, "write" },
        { TECHNIQUE_SENDFILE, "sendfile" },
        { TECHNIQUE_SPLICE, "splice" },
        { TECHNIQUE_SEGMENT, "UDP GSO" },
        { TECHNIQUE_RECV, "recv" },
        { TECHNIQUE_DISCARD, "discard" },
        { TECHNIQUE_COALESCE, "UDP GRO" },
        { TECHNIQUE_BATCHED_READS, "batched reads" },
        { TECHNIQUE_POLL, "poll" },
        { TECHNIQUE_QUEUE, path_queue_name() },
        { TECHNIQUE_PACING, "timer pacing" },
        { TECHNIQUE_SPINNING, "spinning" },
    };
    to[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (techniques & names[i].technique)
            text_append(to, size, "%s%s", to[0] ? ", " : "", names[i].name);
    }
}
