/* Kernel statistics, which any user may read. */
#ifndef NETPROOF_OS_ILLUMOS_KSTATS_H
#define NETPROOF_OS_ILLUMOS_KSTATS_H

#include <kstat.h>

#include "os/convert_illumos.h"

/* Either argument may be NULL; then every value is unknown. Valid until `chain` is closed. */
struct statistics kstats_read(kstat_ctl_t *chain, kstat_t *entry);
/* Instance 0, or in a zone whichever there is. */
struct statistics kstats_find(kstat_ctl_t *chain, const char *module, const char *name);
void kstats_close(kstat_ctl_t *chain);

#endif
