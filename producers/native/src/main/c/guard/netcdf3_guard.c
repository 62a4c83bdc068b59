#include "netcdf3_guard.h"

#include "call_stack.h"
#include "commits.h"
#include "common/sys.h"
#include "loader/caller_symbols.h"
#include "netcdf3_mark.h"
#include "overwrites.h"
#include "reports.h"
#include "termination.h"

/* From netcdf.h. A file's id is its index times 65,536. */
enum { NC_NOERR = 0, NC_EINDEFINE = -39, NC_WRITE = 1, NC_FORMATX_NC3 = 1, NC_MAX_VAR_DIMS = 1024, ID_SHIFT = 16 };
enum { NC_DISKLESS = 0x8, NC_MMAP = 0x10, NC_INMEMORY = 0x8000 };

/* How many record counts may pass without a whole record, while a commit is due, before that is reported. */
enum { MAX_UNEVEN_COUNTS = 4 };

#define CALL_NETCDF(name, parameters, ...) ((int(*) parameters)netcdf_function(caller, #name))(__VA_ARGS__)

/* By the index in the file's id. Mapped only under the guard. The library is not thread-safe, so one thread uses it. */
static struct netcdf3_file {
    struct guarded guarded;
    const void *caller;
    int id;
    struct netcdf3_mark mark;
    size_t committed_records, marked_records, uneven_records;
    int uneven_counts;
} *files;

static atomic_bool library_is_visible;

static const void *library_of(const void *caller)
{
    return function_for_caller(caller, "nc_inq_format_extended");
}

static void *netcdf_function(const void *caller, const char *name)
{
    void *function = function_in_same_library(library_of(caller), name);
    return function ? function : (void *)no_such_function;
}

static bool start(char *const *arguments)
{
    (void)arguments;
    return overwrites_are_followed() && (files = sys_map(-1, MAX_OPEN_FILES * sizeof *files));
}

static struct netcdf3_file *slot_of(int id)
{
    return files && (unsigned)id >> ID_SHIFT < MAX_OPEN_FILES ? &files[id >> ID_SHIFT] : NULL;
}

static struct netcdf3_file *guarded_or_null(const void *caller, int id)
{
    struct netcdf3_file *file = slot_of(id);
    return file && file->guarded.is_open && file->id == id && file->guarded.library == library_of(caller) ? file : NULL;
}

static size_t record_count(const void *caller, int file)
{
    int dimension = -1;
    size_t records = 0;
    if (CALL_NETCDF(nc_inq_unlimdim, (int, int *), file, &dimension) == NC_NOERR && dimension >= 0)
        CALL_NETCDF(nc_inq_dimlen, (int, int, size_t *), file, dimension, &records);
    return records;
}

static bool is_record_variable(const void *caller, int file, int variable)
{
    int unlimited = -1, rank = 0, dimensions[NC_MAX_VAR_DIMS];
    return CALL_NETCDF(nc_inq_unlimdim, (int, int *), file, &unlimited) == NC_NOERR && unlimited >= 0 &&
           CALL_NETCDF(nc_inq_varndims, (int, int, int *), file, variable, &rank) == NC_NOERR && rank > 0 &&
           rank <= NC_MAX_VAR_DIMS &&
           CALL_NETCDF(nc_inq_vardimid, (int, int, int *), file, variable, dimensions) == NC_NOERR &&
           dimensions[0] == unlimited;
}

/* Whether every record variable is written up to this count. Without fill values, any other would read as zeros. */
static bool are_all_written(struct netcdf3_file *file, size_t records)
{
    const void *caller = file->caller;
    int variables = 0;
    CALL_NETCDF(nc_inq_nvars, (int, int *), file->id, &variables);
    while (variables-- > 0)
        if (guarded_rows(&file->guarded, (uint64_t)variables) < records &&
            is_record_variable(caller, file->id, variables))
            return false;
    return true;
}

static void report(const struct netcdf3_file *file, enum obstacle obstacle)
{
    struct stat status;
    struct file *target = netcdf3_mark_stat(&file->mark, &status) ? file_find(&status, FILE_TARGET) : NULL;
    if (target)
        report_obstacle(target, obstacle, "");
}

static bool commit(struct guarded *guarded, const struct attempt *attempt)
{
    struct netcdf3_file *file = (struct netcdf3_file *)guarded;
    const void *caller = file->caller;
    size_t records = record_count(caller, file->id);
    if (records > file->committed_records && !are_all_written(file, records)) {
        file->uneven_counts += records != file->uneven_records;
        file->uneven_records = records;
        if (file->uneven_counts == MAX_UNEVEN_COUNTS)
            report(file, OBSTACLE_UNEVEN_RECORDS);
        return false;
    }
    if (attempt->is_in_job_call && stack_is_in_callback(library_of(caller)))
        return false;
    int error = CALL_NETCDF(nc_sync, (int), file->id);
    if (error == NC_NOERR) {
        if (records > file->committed_records) {
            netcdf3_mark_set(&file->mark);
            file->marked_records = records;
        }
        file->committed_records = records;
        file->uneven_counts = 0;
    } else if (error != NC_EINDEFINE) {
        report(file, OBSTACLE_FAILED);
        guarded_close(guarded);
        netcdf3_mark_close(&file->mark);
    }
    return error == NC_NOERR;
}

void netcdf3_guard_will_open(void)
{
    library_is_visible = true;
}

void netcdf3_guard_opened(const void *caller, const char *path, int id, int mode, bool created)
{
    static const struct driver driver = {commit};
    struct netcdf3_file *file = slot_of(id);
    if (!file || file->guarded.is_open || !(created || mode & NC_WRITE) || mode & (NC_DISKLESS | NC_MMAP | NC_INMEMORY))
        return;
    KEEP_ERRNO;
    int format = 0, flags;
    if (CALL_NETCDF(nc_inq_format_extended, (int, int *, int *), id, &format, &flags) != 0 || format != NC_FORMATX_NC3)
        return;
    file->caller = caller;
    file->id = id;
    file->mark = netcdf3_mark_open(path);
    file->committed_records = file->uneven_records = record_count(caller, id);
    file->uneven_counts = 0;
    /* The first record is not committed at once, as nothing tells yet how many writes make it whole. */
    guarded_open(&file->guarded, &driver, library_of(caller), false, false);
    if (created)
        guarded_changed(&file->guarded, true);
    termination_arm();
}

void netcdf3_guard_job_synced(const void *caller, int id)
{
    KEEP_ERRNO;
    struct netcdf3_file *file = guarded_or_null(caller, id);
    if (file) {
        file->committed_records = record_count(caller, id);
        guarded_job_committed(&file->guarded);
        termination_die_if_finished();
    }
}

void netcdf3_guard_will_close(const void *caller, int id)
{
    KEEP_ERRNO;
    struct netcdf3_file *file = guarded_or_null(caller, id);
    if (!file || !file->mark.marked_size || record_count(caller, id) != file->marked_records)
        return;
    /* The library's buffer may hold the mark, and would write it again. */
    CALL_NETCDF(nc_sync, (int), id);
    netcdf3_mark_remove(&file->mark);
}

void netcdf3_guard_closed(const void *caller, int id)
{
    KEEP_ERRNO;
    struct netcdf3_file *file = guarded_or_null(caller, id);
    if (file) {
        guarded_close(&file->guarded);
        netcdf3_mark_close(&file->mark);
        termination_die_if_finished();
    }
}

/* How many records the variable has after the call, or 0 if the call adds none to it. */
static size_t records_after(const void *caller, struct netcdf3_file *file, const struct netcdf_put *put)
{
    if (!is_record_variable(caller, put->file, put->variable) || (put->count && put->count[0] == 0))
        return 0;
    size_t span = put->count ? (put->count[0] - 1) * (put->stride ? (size_t)put->stride[0] : 1) : 0;
    size_t records = put->start ? put->start[0] + span + 1 : record_count(caller, put->file);
    return records > guarded_rows(&file->guarded, (uint64_t)put->variable) ? records : 0;
}

bool netcdf3_guard_will_put(const void *caller, const struct netcdf_put *put)
{
    struct netcdf3_file *file = guarded_or_null(caller, put->file);
    if (!file)
        return false;
    KEEP_ERRNO;
    guarded_call_began(&file->guarded, (uint64_t)put->variable, records_after(caller, file, put) > 0);
    termination_die_if_finished();
    return true;
}

void netcdf3_guard_put(const void *caller, const struct netcdf_put *put, bool succeeded)
{
    KEEP_ERRNO;
    struct netcdf3_file *file = succeeded ? guarded_or_null(caller, put->file) : NULL;
    size_t records = file ? records_after(caller, file, put) : 0;
    if (records)
        guarded_resized(&file->guarded, (uint64_t)put->variable, records);
    if (file) {
        termination_arm();
        guarded_wrote(&file->guarded, (uint64_t)put->variable, false);
    }
    guarded_call_ended();
    termination_die_if_finished();
}

/* Another library may write the format too, or this one may be linked statically. */
static void report_protection_of(struct file *file)
{
    const struct target *target = &file->target;
    if (target->signature.format != FORMAT_NETCDF3 || target->copied)
        return;
    if (library_is_visible && !target->collective)
        report_protection(file, PROTECTION_FLUSHES);
    else
        report_obstacle(file, target->collective ? OBSTACLE_PARALLEL : OBSTACLE_NETCDF3, "");
}

const struct module netcdf3_guard_module = {.start = start, .after_write_entry = report_protection_of};
