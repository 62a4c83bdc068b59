#include "unflushed_bytes.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/process.h"
#include "core/targets.h"

enum { PROBES = 16 };

/*
 * A target's `ledger` numbers the time since its last full flush, so that one flush voids all its
 * accounts at once. Its `unflushed_bytes` is their sum.
 */
static struct account {
    struct file *file;
    uint64_t ledger;
    uint64_t dataset;
    int64_t bytes;
} accounts[4093];

static uint64_t ledgers;

static bool is_live(const struct account *account)
{
    return account->bytes > 0 && account->file->serial != 0 && account->file->ledger == account->ledger;
}

/* When the table is crowded, another's account is written off: too little is at risk, never too much. */
static struct account *account_of(struct file *file, uint64_t dataset)
{
    if (file->ledger == 0)
        file->ledger = ++ledgers;
    uint64_t key[] = {file->ledger, dataset}, first = hash_bytes(key, sizeof key) % COUNT(accounts);
    struct account *vacant = &accounts[first];
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct account *account = &accounts[(first + probe) % COUNT(accounts)];
        if (account->ledger == file->ledger && account->dataset == dataset)
            return account;
        vacant = is_live(account) ? vacant : account;
    }
    if (is_live(vacant))
        vacant->file->unflushed_bytes -= vacant->bytes;
    *vacant = (struct account){file, file->ledger, dataset, 0};
    return vacant;
}

void ledger_written(struct file *file, uint64_t dataset, int64_t bytes)
{
    int handle = bytes > 0 ? target_handle(file) : 0;
    if (!handle || !process_lock())
        return;
    account_of(file, dataset)->bytes += bytes;
    file->unflushed_bytes += bytes;
    journal_data_written(handle, bytes);
    process_unlock();
}

void ledger_dataset_flushed(struct file *file, uint64_t dataset)
{
    int handle = target_handle_if_any(file);
    if (!handle || !process_lock())
        return;
    struct account *account = account_of(file, dataset);
    file->unflushed_bytes -= account->bytes;
    account->bytes = 0;
    journal_flushed(handle, file->unflushed_bytes);
    process_unlock();
}

void ledger_file_flushed(struct file *file)
{
    int handle = target_handle_if_any(file);
    if (!handle || !process_lock())
        return;
    file->ledger = 0;
    file->unflushed_bytes = 0;
    journal_flushed(handle, 0);
    process_unlock();
}
