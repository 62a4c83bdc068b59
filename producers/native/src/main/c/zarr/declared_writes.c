#include "declared_writes.h"

#include <stdatomic.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/process.h"
#include "formats/zarr_keys.h"

/* Tickets that have no slot. */
enum { IGNORED = -1, NO_ROOM = -2 };

/* Under the process's lock. A slot of another epoch is free. */
static struct declared_write {
    unsigned epoch;
    bool seen;
    char key[123]; /* only the end of the key, if it is longer */
} slots[2048];
static atomic_int slots_used;
/* The declared writes that found no slot. While there are any, every write counts as declared. */
static atomic_int without_slot;

int declared_write_begin(const char *key)
{
    if (!is_key_name(base_name(key)) || !process_lock())
        return IGNORED;
    int ticket = 0;
    while (ticket < slots_used && slots[ticket].epoch == process.epoch)
        ticket++;
    if (ticket < (int)COUNT(slots)) {
        struct declared_write *slot = &slots[ticket];
        size_t length = strlen(key);
        *slot = (struct declared_write){.epoch = process.epoch};
        strcpy(slot->key, length < sizeof slot->key ? key : key + length + 1 - sizeof slot->key);
        slots_used += ticket == slots_used;
    } else {
        ticket = NO_ROOM;
        without_slot++;
    }
    process_unlock();
    return ticket;
}

bool declared_write_end(int ticket)
{
    without_slot -= ticket == NO_ROOM;
    if (ticket < 0 || ticket >= (int)COUNT(slots) || !process_lock())
        return true;
    bool seen = slots[ticket].seen;
    slots[ticket].epoch = 0;
    while (slots_used > 0 && slots[slots_used - 1].epoch != process.epoch)
        slots_used--;
    process_unlock();
    return seen;
}

bool declared_writes_in_progress(void)
{
    return slots_used > 0;
}

static bool is_separator(char character)
{
    return character == '/' || character == '.';
}

/* Whether the shorter key is a suffix of the longer. A store may add a prefix, and store "0.1" as "0/1". */
static bool keys_end_alike(const char *one, size_t one_left, const char *other, size_t other_left)
{
    while (one_left > 0 && other_left > 0) {
        char a = one[--one_left], b = other[--other_left];
        if (a != b && !(is_separator(a) && is_separator(b)))
            return false;
    }
    return (one_left == 0 || one[one_left - 1] == '/') && (other_left == 0 || other[other_left - 1] == '/');
}

bool declared_write_match(const char *name, size_t length)
{
    bool found = without_slot > 0;
    if (slots_used == 0 || !process_lock())
        return found;
    for (struct declared_write *slot = slots; slot < slots + slots_used; slot++)
        if (slot->epoch == process.epoch && keys_end_alike(slot->key, strlen(slot->key), name, length))
            found = slot->seen = true;
    process_unlock();
    return found;
}
