/*
 * Runs when container.sh tries the library in a new container; see common/container.h. It prints shell commands for
 * that script and ends the process. This is the only place where the container's mounts are compared with the
 * host's.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/container.h"
#include "common/environment.h"
#include "common/mountinfo.h"
#include "common/string_list.h"
#include "common/sys.h"

static _Noreturn void exit_now(int status)
{
    for (;;)
        syscall(SYS_exit_group, status);
}

static char *joined(const char *folder, const char *below)
{
    char *path;
    if (asprintf(&path, "%s%s", strcmp(folder, "/") == 0 && *below ? "" : folder, below) < 0)
        exit_now(EXIT_FAILURE);
    return path;
}

/*
 * A name for this container, the same for all processes of an instance. It includes a time, as a later container
 * may reuse the namespace's number.
 */
static char *private_folder(void)
{
    struct stat mounts = {0}, made = {0};
    sys_stat(AT_FDCWD, "/proc/self/ns/mnt", &mounts, 0);
    sys_stat(AT_FDCWD, "/.chunkwatch", &made, 0);
    int64_t identity[] = {(int64_t)mounts.st_ino, made.st_ctim.tv_sec, made.st_ctim.tv_nsec};
    static char folder[32];
    snprintf(folder, sizeof folder, PRIVATE_PREFIX "%08" PRIx32 "]", (uint32_t)hash_bytes(identity, sizeof identity));
    return folder;
}

static bool is_under_deeper_mount(const char *path, const struct mount_info *mount, const struct mount_info *host,
                                  const struct mount_info *host_end)
{
    for (; host < host_end; host++)
        if (strlen(host->point) > strlen(mount->point) && path_below(path, host->point))
            return true;
    return false;
}

/*
 * Finds where a container's mount is on the host. Among several places, prefers the same path, then the deepest
 * root.
 */
static struct bind find_host_path(struct mount_info inner, const struct mount_info *host,
                                  const struct mount_info *host_end)
{
    char *private = joined(private_folder(), path_below(inner.point, "/"));
    struct bind best = {inner.point, private, private};
    size_t best_score = 0;
    for (const struct mount_info *outer = host; outer < host_end; outer++) {
        const char *below = strcmp(outer->device, inner.device) == 0 ? path_below(inner.root, outer->root) : NULL;
        char *path = below ? joined(outer->point, below) : NULL;
        size_t score = !path ? 0 : strcmp(path, inner.point) == 0 ? SIZE_MAX : strlen(outer->root);
        if (score > best_score && !is_under_deeper_mount(path, outer, host, host_end)) {
            best = (struct bind){inner.point, path, outer->point};
            best_score = score;
        }
    }
    return best;
}

static void add_binds(struct text *list, char **host_strings)
{
    const struct mount_info *host = (const struct mount_info *)host_strings, *host_end = host;
    for (; host_strings[0] && host_strings[1] && host_strings[2]; host_strings += 3)
        host_end++;
    const struct mount_info *inner = mountinfo_read();
    if (!inner)
        exit_now(EXIT_FAILURE);
    for (; inner->point; inner++) {
        struct bind bind = find_host_path(*inner, host, host_end);
        string_list_add(list, bind.inside);
        string_list_add(list, bind.outside);
        string_list_add(list, bind.mount);
    }
}

/* Writes a single quote as '"'"', because Apptainer's shell would keep the backslash of \' here. */
static void print_export(const char *assignment)
{
    const char *value = assignment + strcspn(assignment, "=") + 1;
    printf("export %.*s'", (int)(value - assignment), assignment);
    for (; *value; value++)
        fputs(*value == '\'' ? "'\"'\"'" : (char[]){*value, 0}, stdout);
    puts("'");
}

__attribute__((constructor(101))) static void probe_container(void)
{
    const char *description = environment_value(environ, CONTAINER_PROBE_VARIABLE);
    if (!description)
        return;
    char **strings = string_list_parse(description), *bytes = malloc(MAX_STRING_LIST_BYTES);
    if (!strings || !bytes)
        exit_now(EXIT_FAILURE);
    for (; *strings && **strings; strings++)
        print_export(*strings);
    if (!*strings++ || !*strings)
        exit_now(EXIT_FAILURE);
    struct text list = text_in(bytes, MAX_STRING_LIST_BYTES);
    do {
        string_list_add(&list, *strings++);
    } while (*strings && **strings);
    string_list_add(&list, "");
    add_binds(&list, strings + (*strings != NULL));
    printf("export " CONTAINER_VARIABLE "='%s'\n", bytes);
    exit_now(list.cut || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
