#include "unflushed_bytes.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/process.h"
#include "core/targets.h"

enum { PROBES = 16 };

/*
 * One counter for each dataset. A full flush changes the file's `flush_generation`, which invalidates all its
 * counters at once. The file's `unflushed_bytes` is their sum.
 */
static struct counter {
    struct file *file;
    uint64_t flush_generation;
    uint64_t dataset;
    int64_t bytes;
} counters[4093];

static uint64_t last_generation;

static bool is_live(const struct counter *counter)
{
    return counter->bytes > 0 && counter->file->serial != 0 &&
           counter->file->flush_generation == counter->flush_generation;
}

/* When the table is full, another counter is dropped. The bytes at risk are then understated, never overstated. */
static struct counter *counter_of(struct file *file, uint64_t dataset)
{
    if (file->flush_generation == 0)
        file->flush_generation = ++last_generation;
    uint64_t key[] = {file->flush_generation, dataset}, first = hash_bytes(key, sizeof key) % COUNT(counters);
    struct counter *vacant = &counters[first];
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct counter *counter = &counters[(first + probe) % COUNT(counters)];
        if (counter->flush_generation == file->flush_generation && counter->dataset == dataset)
            return counter;
        vacant = is_live(counter) ? vacant : counter;
    }
    if (is_live(vacant))
        vacant->file->unflushed_bytes -= vacant->bytes;
    *vacant = (struct counter){file, file->flush_generation, dataset, 0};
    return vacant;
}

void unflushed_add(struct file *file, uint64_t dataset, int64_t bytes)
{
    int handle = bytes > 0 ? target_handle(file) : 0;
    if (!handle || !process_lock())
        return;
    counter_of(file, dataset)->bytes += bytes;
    file->unflushed_bytes += bytes;
    journal_data_written(handle, bytes);
    process_unlock();
}

void unflushed_clear_dataset(struct file *file, uint64_t dataset)
{
    int handle = target_handle_if_any(file);
    if (!handle || !process_lock())
        return;
    struct counter *counter = counter_of(file, dataset);
    file->unflushed_bytes -= counter->bytes;
    counter->bytes = 0;
    journal_flushed(handle, file->unflushed_bytes);
    process_unlock();
}

void unflushed_clear_file(struct file *file)
{
    int handle = target_handle_if_any(file);
    if (!handle || !process_lock())
        return;
    file->flush_generation = 0;
    file->unflushed_bytes = 0;
    journal_flushed(handle, 0);
    process_unlock();
}
