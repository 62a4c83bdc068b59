#include "unread_names.h"

#include <stdatomic.h>
#include <stdint.h>

#include "common/shared_memory.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "formats/name_kinds.h"

enum { BITS_PER_HASH = 4 };

/* Kinds have a filter of their own. Few are added, so no number of names makes it hold another kind by mistake. */
struct filters {
    _Atomic uint8_t kinds[4096], names[256 << 10];
};

static struct shared_memory memory = {.bytes = sizeof(struct filters), .must_exist = true};

static struct filters *filters(bool allocate)
{
    return coverage_log_exists() ? shared_memory_map(&memory, coverage_log_unread_path(), allocate) : NULL;
}

/* Returns whether all the bits of the hash were set before. */
static bool test_bits(_Atomic uint8_t *bits, size_t bytes, uint64_t hash, bool set)
{
    bool all = true;
    for (uint64_t i = 0; i < BITS_PER_HASH; i++) {
        uint64_t bit = (hash + i * (hash >> 32 | 1)) % (8 * bytes);
        uint8_t mask = (uint8_t)(1 << bit % 8);
        all &= ((set ? atomic_fetch_or(&bits[bit / 8], mask) : bits[bit / 8]) & mask) != 0;
    }
    return all;
}

bool unread_names_have_room(void)
{
    return !coverage_log_exists() || filters(true);
}

static bool test_name(struct filters *both, const char *name, bool set)
{
    bool has_kind = both && test_bits(both->kinds, sizeof both->kinds, name_kind(name), set);
    return both && test_bits(both->names, sizeof both->names, hash_string(name), set) && has_kind;
}

void unread_names_add(const char *name)
{
    test_name(filters(true), name, true);
}

bool unread_names_hold(const char *name)
{
    return test_name(filters(false), name, false);
}
