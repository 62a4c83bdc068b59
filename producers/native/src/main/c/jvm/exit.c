/*
 * Preloaded into our own JVMs. If one fails, this ends it with status 2 and one line on standard error.
 *
 * Java itself exits with 1 if it cannot start and with 3 if it runs out of memory, which our commands use for
 * verdicts, and it writes to standard output. A parent process could translate that too, but would then get the
 * JVM's signals and hold its locks. The Java side is the class Jvm in cli.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/sys.h"
#include "common/text.h"
#include "run/task_limits.h"

#define EXPORTED __attribute__((visibility("default")))
/* Passes on the descriptors of `held`, since the java command may exec itself once more. */
#define HELD_VARIABLE "CHUNKWATCH_HELD_OUTPUT"

enum { EXIT_OWN_FAILURE = 2, EXIT_OUT_OF_MEMORY = 3, EXIT_SIGNAL_BASE = 128, JNI_VERSION_1_8 = 0x10008 };

static pid_t jvm; /* 0 in any other program, such as a script that starts Java */
static bool has_started;
static volatile sig_atomic_t chosen_status;
/* Until our code runs, both standard streams go into a pipe, and the real ones are kept here. */
static struct {
    int out, err, pipe;
} held = {-1, -1, -1};
static char start_output[4096];
/* The user's limits and options that may keep Java from working, as text for the message. */
static char conditions[512];

static void hold_output(void)
{
    const char *inherited = getenv(HELD_VARIABLE);
    int ends[2];
    if ((inherited && sscanf(inherited, "%d %d %d", &held.out, &held.err, &held.pipe) == 3) ||
        fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0 || pipe2(ends, O_NONBLOCK) != 0)
        return;
    held.out = dup(STDOUT_FILENO);
    held.err = dup(STDERR_FILENO);
    if (held.out < 0 || held.err < 0)
        return;
    held.pipe = ends[0];
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
    char numbers[40];
    snprintf(numbers, sizeof numbers, "%d %d %d", held.out, held.err, held.pipe);
    setenv(HELD_VARIABLE, numbers, true);
}

static void release_output(void)
{
    if (held.pipe < 0)
        return;
    dup2(held.out, STDOUT_FILENO);
    dup2(held.err, STDERR_FILENO);
    if (read(held.pipe, start_output, sizeof start_output - 1) < 0)
        *start_output = '\0';
    close(held.out);
    close(held.err);
    close(held.pipe);
    held.pipe = -1;
}

static void print(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

/* The first line of Java's output that gives a reason for the failure. */
static const char *start_failure(void)
{
    static const char *const uninformative[] = {"Error occurred", "Picked up", "NOTE: ", "#"};
    char *rest = start_output;
    for (char *line; (line = strsep(&rest, "\n"));) {
        bool is_informative = *line;
        for (size_t i = 0; i < COUNT(uninformative); i++)
            is_informative &= !starts_with(line, uninformative[i]);
        if (is_informative)
            return line;
    }
    return NULL;
}

static _Noreturn void fail(const char *what)
{
    char line[1024];
    struct text text = text_in(line, sizeof line - 1);
    release_output();
    const char *why = has_started ? NULL : start_failure();
    text_add(&text, "chunkwatch: ");
    text_add(&text, has_started ? what : "Java cannot start");
    text_add(&text, conditions);
    text_add(&text, why ? ": " : " (--debug shows more)");
    text_add(&text, why ? why : "");
    print(strcat(line, "\n"));
    for (;;)
        syscall(SYS_exit_group, EXIT_OWN_FAILURE);
}

static void check_status(int status, void *unused)
{
    (void)unused;
    if (getpid() != jvm)
        return;
    bool is_by_signal = status > EXIT_SIGNAL_BASE && status < EXIT_SIGNAL_BASE + NSIG;
    if (status != 0 && status != chosen_status && !is_by_signal)
        fail(status == EXIT_OUT_OF_MEMORY ? "Java ran out of memory, of which -Xmx gives it more" : "Java gave up");
    if (held.pipe >= 0) {
        release_output();
        print(start_output);
    }
}

static void on_crash(int number)
{
    (void)number;
    fail("Java crashed");
}

/* On most of its failures Java calls _exit, which skips the exit handlers. */
EXPORTED void _exit(int status)
{
    check_status(status, NULL);
    for (;;)
        syscall(SYS_exit_group, status);
}

static void note_conditions(void)
{
    static const struct {
        int resource;
        const char *flag;
        rlim_t unit, plenty;
    } limits[] = {{RLIMIT_AS, "-v ", 1024, RLIM_INFINITY},
                  {RLIMIT_DATA, "-d ", 1024, RLIM_INFINITY},
                  {RLIMIT_NOFILE, "-n ", 1, 1024},
                  {RLIMIT_NPROC, "-u ", 1, 4096}};
    struct text text = text_in(conditions, sizeof conditions);
    for (size_t i = 0; i < COUNT(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) == 0 && limit.rlim_cur < limits[i].plenty) {
            text_add(&text, ", under ulimit ");
            text_add(&text, limits[i].flag);
            text_add_number(&text, limit.rlim_cur / limits[i].unit, 10);
        }
    }
    const char *options = getenv("CHUNKWATCH_JAVA_OPTS");
    if (options && *options) {
        text_add(&text, ", with CHUNKWATCH_JAVA_OPTS=");
        text_add(&text, options);
    }
    for (char *newline; (newline = strchr(conditions, '\n'));)
        *newline = ' ';
}

__attribute__((constructor)) static void start(void)
{
    if (!dlsym(RTLD_DEFAULT, "JLI_Launch"))
        return;
    jvm = getpid();
    note_conditions();
    on_exit(check_status, NULL);
    signal(SIGABRT, on_crash);
    if (getenv("CHUNKWATCH_SHOW_JVM_OUTPUT"))
        return;
    /* Java soon installs its own handler for this signal, and calls ours for faults that it does not expect. */
    signal(SIGSEGV, on_crash);
    hold_output();
}

/* Java calls this once our code runs. Cleans the environment, so that child processes do not inherit this library. */
EXPORTED int JNI_OnLoad(void *vm, void *reserved)
{
    (void)vm, (void)reserved;
    has_started = true;
    release_output();
    print(start_output);
    unsetenv(HELD_VARIABLE);
    unsetenv("CHUNKWATCH_SHOW_JVM_OUTPUT");
    const char *preload = getenv("LD_PRELOAD");
    int own, length;
    if (preload && sscanf(preload, "/proc/self/fd/%d%n", &own, &length) == 1) {
        close(own);
        if (preload[length])
            setenv("LD_PRELOAD", preload + length + 1, true);
        else
            unsetenv("LD_PRELOAD");
    }
    return JNI_VERSION_1_8;
}

EXPORTED void Java_dev_chunkwatch_cli_process_Jvm_chooseStatus(void *environment, void *class, int status)
{
    (void)environment, (void)class;
    chosen_status = status;
}

EXPORTED int Java_dev_chunkwatch_cli_process_Jvm_countFreeTasks(void *environment, void *class)
{
    (void)environment, (void)class;
    return count_free_tasks();
}
