#include "exec_check.h"

#include <elf.h>
#include <string.h>

#include "backstop_notes.h"
#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage_log.h"
#include "exclusions.h"
#include "harmless_programs.h"

/* Small enough for a signal handler's stack. A folder on the PATH that does not fit is skipped. */
enum { NAME_BYTES = PROGRAM_NAME_BYTES, FOUND_BYTES = 512 };

/* Static programs that need no check: they only start other programs, and pass their environment on. */
static const char STATIC_LAUNCHERS[] = "uv:pixi:micromamba";

static bool can_run(const char *path)
{
    struct stat status;
    return sys_stat(AT_FDCWD, path, &status, 0) && S_ISREG(status.st_mode) &&
           syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

static const char *find_on_path(const char *name, char found[FOUND_BYTES])
{
    const char *folders = environment_value(environ, "PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        size_t length = strcspn(at, ":");
        if (length + strlen(name) + 2 <= FOUND_BYTES) {
            char *end = mempcpy(found, at, length);
            strcpy(length ? stpcpy(end, "/") : end, name);
            if (can_run(found))
                return found;
        }
        if (!*(at += length))
            return NULL;
    }
}

static bool lacks_interpreter(int fd)
{
    Elf64_Ehdr file;
    if (sys_pread(fd, &file, sizeof file, 0) != sizeof file || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Word type;
        if (sys_pread(fd, &type, sizeof type, (int64_t)(file.e_phoff + i * file.e_phentsize)) != sizeof type ||
            type == PT_INTERP)
            return false;
    }
    return true;
}

static bool is_static(const char *path)
{
    int fd = sys_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool result = lacks_interpreter(fd);
    sys_close(fd);
    return result;
}

static bool keeps_capture(char *const *environment)
{
    return environment_preloads_capture(environment) && environment_value(environment, "CHUNKWATCH_SPOOL");
}

/* Copies the base name of the first `length` bytes of the path, with control characters replaced. */
static void take_name(char name[NAME_BYTES], const char *path, size_t length)
{
    size_t taken = 0;
    for (size_t i = 0; i < length; i++)
        if (path[i] == '/')
            taken = 0;
        else if (taken < NAME_BYTES - 1)
            name[taken++] = (unsigned char)path[i] < ' ' ? '?' : path[i];
    name[taken] = '\0';
}

/* If the shell's command line is one simple command, replaces the name by that command's. */
static void take_name_of_command(char name[NAME_BYTES], const char *command)
{
    command += strspn(command, " ");
    size_t length = strcspn(command, " \t|<>");
    if (length > 0 && !strpbrk(command, ";\n") && !strstr(command, "&&") && !memchr(command, '=', length))
        take_name(name, command, length);
}

static void report_cleaned_environment(const char *name, char *const *environment)
{
    if (is_harmless(name, environment) || exclusions_note_program(name))
        return;
    char cause[NAME_BYTES + 64];
    struct text text = text_in(cause, sizeof cause);
    text_add(&text, name);
    text_add(&text, environment_preloads_capture(environment) ? " was started without CHUNKWATCH_SPOOL"
                                                              : " was started without Chunkwatch in LD_PRELOAD");
    coverage_log_unwatched(environment, cause,
                           "Pass LD_PRELOAD and the CHUNKWATCH_ variables on to it" HARMLESS_ADVICE);
}

/* For a program that may be unable to report itself. */
static void report_rank_if_new(const struct rank *rank)
{
    if (strcmp(rank->launch, coverage_log_rank_of(NULL).launch) != 0)
        coverage_log_rank(rank, true);
}

/* A `child` of 0 means this process. The kernel goes on counting its earlier writes after the exec. */
static void report_static_program(int child, struct program_note program, const char *path, char *const *arguments)
{
    struct note note = {.kind = NOTE_STATIC, .pid = child ? child : getpid(), .parent = child ? getpid() : getppid()};
    note.dirtied = child ? 0 : dirtied_bytes_of(RUSAGE_SELF) + dirtied_bytes_of(RUSAGE_CHILDREN);
    note_program(note, program, path, arguments);
    /* A static rank cannot report itself. It counts as watched unless the backstop finds that it wrote a target. */
    report_rank_if_new(&program.rank);
}

void exec_check(const char *program, bool search, char *const *arguments, char *const *environment)
{
    exec_check_spawned(0, clock_nanos(CLOCK_REALTIME), program, search, arguments, environment);
}

void exec_check_spawned(int child, int64_t began, const char *program, bool search, char *const *arguments,
                        char *const *environment)
{
    KEEP_ERRNO;
    if (!coverage_log_exists() || !program || exclusions_cover_this_process())
        return;
    char found[FOUND_BYTES], name[NAME_BYTES];
    const char *path = search && !strchr(program, '/') ? find_on_path(program, found)
                       : can_run(program)              ? program
                                                       : NULL;
    if (!path)
        return;
    take_name(name, program, strlen(program));
    if (is_harmless(name, environment))
        return;
    if (exclusions_note_program(name)) {
        /* Noted here too, as it may be static or lose the library. */
        struct rank rank = coverage_log_rank_of(environment);
        report_rank_if_new(&rank);
        note_excluded(child ? child : getpid());
    } else if (!list_contains(STATIC_LAUNCHERS, name) && is_static(path)) {
        struct program_note facts = {.rank = coverage_log_rank_of(environment), .began = began};
        strcpy(facts.name, name);
        report_static_program(child, facts, path, arguments);
    } else if (!keeps_capture(environment)) {
        if (list_contains("sh:bash:dash", name) && arguments && arguments[0] && arguments[1] &&
            strcmp(arguments[1], "-c") == 0 && arguments[2])
            take_name_of_command(name, arguments[2]);
        report_cleaned_environment(name, environment);
    }
}

void exec_check_shell(const char *command)
{
    /* Lmod, which is Lua, clears LD_PRELOAD around the commands of its module files. */
    if (!coverage_log_exists() || !command || keeps_capture(environ) || exclusions_cover_this_process() ||
        starts_with(program_invocation_short_name, "lua"))
        return;
    char name[NAME_BYTES] = "sh";
    take_name_of_command(name, command);
    report_cleaned_environment(name, environ);
}
