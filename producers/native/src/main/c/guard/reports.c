#include "reports.h"

#include "core/targets.h"

static struct {
    _Atomic uint8_t obstacle, protection;
} reported[MAX_OPEN_FILES];

void reports_reset(const struct file *file)
{
    reported[file_index(file)].obstacle = NO_OBSTACLE;
    reported[file_index(file)].protection = PROTECTION_NONE;
}

void report_obstacle(struct file *file, enum obstacle obstacle, const char *dataset)
{
    int handle = reported[file_index(file)].obstacle == obstacle ? 0 : target_handle(file);
    if (handle && journal_guard_skipped(handle, obstacle, dataset))
        reported[file_index(file)].obstacle = (uint8_t)obstacle;
}

void report_protection(struct file *file, enum protection protection)
{
    int handle = reported[file_index(file)].protection == protection ? 0 : target_handle(file);
    if (handle && journal_protected(handle, protection))
        reported[file_index(file)].protection = (uint8_t)protection;
}
