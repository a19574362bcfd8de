/* What every BSD-derived socket layer has beyond POSIX. */
#include "os/layer.h"

const struct option_place os_option_places[OS_OPTION_COUNT][2] = {
    [OS_OPTION_SHARE_PORT] = { PLACE(SOL_SOCKET, SO_REUSEPORT) },
};
