#include "proto/slots.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* Counts are 32 bits wide, since only lock-free atomics work between processes. */
struct slot {
    _Atomic uint32_t memory_kib; /* at least 1 while a test runs */
    _Atomic uint32_t began;      /* the shared clock at these two events */
    _Atomic uint32_t ended;
    atomic_bool authenticated;
};

struct slots {
    size_t count;
    _Atomic uint32_t clock;
    struct slot items[];
};

static size_t mapping_bytes(size_t count)
{
    return sizeof(struct slots) + count * sizeof(struct slot);
}

struct slots *slots_open(size_t count, struct error *err)
{
    struct slots *const slots =
        mmap(NULL, mapping_bytes(count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (slots == MAP_FAILED) {
        error_sys(err, errno, "cannot map memory for %zu clients", count);
        return NULL;
    }
    slots->count = count;
    return slots;
}

void slots_close(struct slots *slots)
{
    if (slots)
        munmap(slots, mapping_bytes(slots->count));
}

void slots_set_authenticated(struct slots *slots, size_t slot, bool authenticated)
{
    slots->items[slot].authenticated = authenticated;
}

bool slots_is_authenticated(const struct slots *slots, size_t slot)
{
    return slots->items[slot].authenticated;
}

uint64_t slots_other_clients(const struct slots *slots, size_t slot)
{
    uint64_t others = 0;
    for (size_t i = 0; i < slots->count; i++)
        others += i != slot && slots_is_authenticated(slots, i);
    return others;
}

/* Claiming before adding up means that two racing tests may both be refused, never both let in. */
bool slots_begin_test(struct slots *slots, size_t slot, uint64_t memory_bytes, uint64_t limit_bytes)
{
    const uint64_t memory_kib = memory_bytes / 1024 + 1;
    slots->items[slot].memory_kib = memory_kib < UINT32_MAX ? (uint32_t)memory_kib : UINT32_MAX;
    uint64_t total_kib = 0;
    for (size_t i = 0; i < slots->count; i++)
        total_kib += slots->items[i].memory_kib;
    if (total_kib - 1 > limit_bytes / 1024) {
        slots->items[slot].memory_kib = 0;
        return false;
    }
    slots->items[slot].began = atomic_fetch_add(&slots->clock, 1) + 1;
    return true;
}

uint64_t slots_end_test(struct slots *slots, size_t slot)
{
    struct slot *const own = &slots->items[slot];
    if (own->memory_kib == 0)
        return 0;
    const uint32_t began = own->began;
    const uint32_t now = atomic_fetch_add(&slots->clock, 1) + 1;
    own->ended = now;
    own->memory_kib = 0;
    uint64_t others = 0;
    for (size_t i = 0; i < slots->count; i++) {
        const bool running = slots->items[i].memory_kib > 0;
        const bool ended_meanwhile = slots->items[i].ended - began < now - began;
        others += i != slot && (running || ended_meanwhile);
    }
    return others;
}
