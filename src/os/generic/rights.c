#include "os/layer.h"

void os_keep_congestion_choice(void)
{
}

int os_drop_rights(void)
{
    return 0;
}

bool os_use_congestion_right(bool use)
{
    (void)use;
    return false;
}
