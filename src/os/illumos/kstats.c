/* The casts are for older headers, in which libkstat takes `char *`. It writes to none of them. */
#include "os/illumos/kstats.h"

enum { ANY_INSTANCE = -1 };

static struct opt_u64 find_value(void *entry, const char *name)
{
    const kstat_named_t *named = entry ? kstat_data_lookup(entry, (char *)name) : NULL;
    if (named && named->data_type == KSTAT_DATA_UINT64)
        return known_u64(named->value.ui64);
    if (named && named->data_type == KSTAT_DATA_UINT32)
        return known_u64(named->value.ui32);
    return UNKNOWN_U64;
}

struct statistics kstats_read(kstat_ctl_t *chain, kstat_t *entry)
{
    const bool readable = chain && entry && entry->ks_type == KSTAT_TYPE_NAMED &&
                          kstat_read(chain, entry, NULL) != -1;
    return (struct statistics){ find_value, readable ? entry : NULL };
}

struct statistics kstats_find(kstat_ctl_t *chain, const char *module, const char *name)
{
    kstat_t *entry = chain ? kstat_lookup(chain, (char *)module, 0, (char *)name) : NULL;
    if (chain && !entry)
        entry = kstat_lookup(chain, (char *)module, ANY_INSTANCE, (char *)name);
    return kstats_read(chain, entry);
}

void kstats_close(kstat_ctl_t *chain)
{
    if (chain)
        (void)kstat_close(chain);
}
