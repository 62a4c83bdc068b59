#include "reporter.h"

#include <stdlib.h>

#include "child.h"
#include "common/sys.h"
#include "say.h"
#include "scheduler.h"

static void print_to_standard_error(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* What is left of the input belongs to whatever the caller runs next. */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    unsetenv("LD_PRELOAD");
}

void reporter_begin(struct reporter *reporter)
{
    (void)reporter;
}

void reporter_finish(struct reporter *reporter, bool shipped, bool count_ranks)
{
    (void)count_ranks;
    if (!shipped || reporter->destination->kind != TO_EMBEDDED || !scheduler_is_first_rank())
        return;
    const char *command[] = {
        launcher_beside(reporter->libexec), "run-summary", "--job", reporter->job, "--run", reporter->run, NULL};
    struct child summary = child_start((char *const *)command, print_to_standard_error, reporter->libexec);
    while (!child_ends_within(&summary, SECOND))
        continue;
}
