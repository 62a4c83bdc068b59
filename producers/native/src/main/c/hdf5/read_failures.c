#include "read_failures.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/mounts.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "core/targets.h"

/* From H5Epublic.h. */
enum { H5E_DEFAULT = 0, WALK_UPWARD = 0 };

/* H5E_error2_t */
struct error {
    hid_t class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};

struct diagnosis {
    bool in_pipeline;
    bool not_the_data;
    char codec[32];
    char detail[200];
};

/* Called for each error on the stack, from the innermost outward. */
static herr_t diagnose(unsigned depth, const struct error *error, void *context)
{
    struct diagnosis *diagnosis = context;
    const char *function = error->function ? error->function : "";
    const char *description = error->description ? error->description : "";
    if (depth == 0) {
        struct text detail = text_in(diagnosis->detail, sizeof diagnosis->detail);
        struct text codec = text_in(diagnosis->codec, sizeof diagnosis->codec);
        const char *filter = strstr(function, "filter_");
        text_add(&detail, description);
        text_add(&codec, filter ? filter + strlen("filter_") : ends_with(function, "_filter") ? function : "");
        if (ends_with(diagnosis->codec, "_filter"))
            *strrchr(diagnosis->codec, '_') = '\0';
    }
    if (starts_with(description, "filter returned failure"))
        diagnosis->in_pipeline = true;
    if (strstr(description, "alloc"))
        diagnosis->not_the_data = true;
    return 0;
}

static void report_undecodable(const void *caller, hid_t dataset, const struct diagnosis *diagnosis, int64_t began)
{
    struct file *written = hdf5_written_file_of(caller, dataset);
    char *name BORROWED = hdf5_file_name(caller, dataset);
    char *path BORROWED = name ? path_of_file(AT_FDCWD, name) : NULL;
    char *key BORROWED = path_borrow();
    struct stat status;
    if (!path || !key || !sys_stat(AT_FDCWD, path, &status, 0))
        return;
    CALL_HDF5(ssize_t, H5Iget_name, (hid_t, char *, size_t), dataset, key, PATH_MAX);
    int own = written ? target_handle_if_any(written) : 0, handle = own ? own : process_new_handle();
    if (!own && !report_opened(handle, FORMAT_HDF5, ACCESS_READ, is_shared(path), false, path))
        return;
    journal_decode_failed(handle, key, diagnosis->codec, diagnosis->detail, file_version(&status), 0, began);
    if (!own)
        journal_closed(handle, true);
}

void hdf5_read_failed(const void *caller, hid_t dataset, int64_t began)
{
    KEEP_ERRNO;
    if (!process_is_ours() || !hdf5_library_of(caller))
        return;
    struct diagnosis diagnosis = {0};
    CALL_HDF5(herr_t, H5Ewalk2, (hid_t, int, void *, void *), H5E_DEFAULT, WALK_UPWARD, diagnose, &diagnosis);
    if (!diagnosis.in_pipeline || diagnosis.not_the_data)
        return;
    hid_t errors = CALL_HDF5(hid_t, H5Eget_current_stack, (int), 0);
    if (errors < 0)
        return;
    report_undecodable(caller, dataset, &diagnosis, began);
    CALL_HDF5(herr_t, H5Eset_current_stack, (hid_t), errors);
}
