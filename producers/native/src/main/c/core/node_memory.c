#include "node_memory.h"

#include <limits.h>
#include <stdatomic.h>

#include "common/journal.h"
#include "common/shared_memory.h"
#include "common/sys.h"
#include "common/text.h"

enum { BUCKETS = 512, SLOTS = 8 };

/* A slot has the high half of a hash, and below that the second at which it expires. */
typedef _Atomic uint64_t bucket[SLOTS];

static struct shared_memory memory = {.bytes = BUCKETS * sizeof(bucket)};
static char path[PATH_MAX];

void node_memory_configure(const char *spool)
{
    struct text text = text_in(path, sizeof path);
    text_add(&text, spool);
    text_add(&text, "/" SPOOL_NAME_HASHES);
}

static uint32_t now(void)
{
    return (uint32_t)(clock_nanos(CLOCK_REALTIME_COARSE) / SECOND);
}

static _Atomic uint64_t *slots_of(uint64_t hash, bool allocate)
{
    bucket *buckets = shared_memory_map(&memory, path, allocate);
    return buckets ? buckets[hash % BUCKETS] : NULL;
}

static bool holds(uint64_t slot, uint64_t hash)
{
    return slot >> 32 == hash >> 32;
}

bool node_memory_has(uint64_t hash)
{
    _Atomic uint64_t *slots = slots_of(hash, false);
    for (int i = 0; slots && i < SLOTS; i++) {
        uint64_t slot = slots[i];
        if (holds(slot, hash) && (uint32_t)slot > now())
            return true;
    }
    return false;
}

/* The slot that holds the hash, or else the one that expires first. Stores its value in `found`. */
static _Atomic uint64_t *slot_for(_Atomic uint64_t *slots, uint64_t hash, uint64_t *found)
{
    _Atomic uint64_t *chosen = NULL;
    for (int i = 0; i < SLOTS && !(chosen && holds(*found, hash)); i++) {
        uint64_t slot = slots[i];
        if (!chosen || holds(slot, hash) || (uint32_t)slot < (uint32_t)*found) {
            chosen = &slots[i];
            *found = slot;
        }
    }
    return chosen;
}

void node_memory_add(uint64_t hash, uint32_t seconds)
{
    _Atomic uint64_t *slots = slots_of(hash, true);
    uint64_t member = hash >> 32 << 32 | (uint32_t)(now() + seconds), found = 0;
    for (bool stored = !slots; !stored;) {
        _Atomic uint64_t *slot = slot_for(slots, hash, &found);
        stored = found == member || atomic_compare_exchange_strong(slot, &found, member);
    }
}

void node_memory_remove(uint64_t hash)
{
    _Atomic uint64_t *slots = slots_of(hash, false);
    for (int i = 0; slots && i < SLOTS; i++) {
        uint64_t slot = slots[i];
        if (holds(slot, hash))
            atomic_compare_exchange_strong(&slots[i], &slot, 0);
    }
}
