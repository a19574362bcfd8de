/* SCTP in its one-to-one style, where a socket is one association and works as a stream does. */
#include <netinet/in.h>

#include "net/transport.h"

static int tune(int fd, const struct end_spec *end, struct error *err)
{
    const struct wanted_option options[] = {
        { OS_OPTION_SCTP_NO_DELAY, SWITCH_ON_IF(end->no_delay), "SCTP_NODELAY" },
        { OS_OPTION_SCTP_MSS, end->mss_bytes, "the segment size" },
    };
    return socket_set_options(fd, options, COUNT_OF(options), 0, err);
}

static void read_settings(int fd, struct socket_settings *settings)
{
    const struct opt_u64 mss_bytes = os_option_get(fd, OS_OPTION_SCTP_MSS);
    if (mss_bytes.value > 0) /* it is 0 without an association */
        settings->mss_bytes = mss_bytes;
}

const struct transport_ops sctp_transport = {
    .type = SOCK_STREAM,
    .protocol = IPPROTO_SCTP,
    .how_to_enable =
        "its kernel needs the sctp module (`modprobe sctp` on Linux, `kldload sctp` on FreeBSD)",
    .tune = tune,
    .read_settings = read_settings,
};
