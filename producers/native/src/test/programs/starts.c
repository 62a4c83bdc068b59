/* Starts a program in one of libc's ways: starts WAY PROGRAM [clean]. The program gets the argument "7". */
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name) if (strcmp(arguments[1], #name) == 0)

int main(int count, char **arguments)
{
    /* As the program that is started, it writes an empty NetCDF file if it is told of one. */
    if (count == 2) {
        FILE *file = getenv("WRITES") ? fopen(getenv("WRITES"), "w") : NULL;
        if (file)
            fwrite((char[32]){"CDF\1"}, 1, 32, file);
        return atoi(arguments[1]);
    }
    char *program = arguments[2], *words[] = {program, "7", NULL}, *line;
    int status = 0;
    pid_t child = 0;
    if (count > 3)
        unsetenv("LD_PRELOAD");
    if (asprintf(&line, "%s 7", program) < 0)
        return 1;
    WAY(execve) execve(program, words, environ);
    WAY(execv) execv(program, words);
    WAY(execvp) execvp(program, words);
    WAY(execvpe) execvpe(program, words, environ);
    WAY(execl) execl(program, program, "7", NULL);
    WAY(execlp) execlp(program, program, "7", NULL);
    WAY(execle) execle(program, program, "7", NULL, environ);
    WAY(posix_spawn) posix_spawn(&child, program, NULL, NULL, words, environ);
    WAY(posix_spawnp) posix_spawnp(&child, program, NULL, NULL, words, environ);
    WAY(system) status = system(line);
    WAY(popen) status = pclose(popen(line, "r"));
    WAY(vfork) if ((child = vfork()) == 0) _exit(execv(program, words));
    if (child > 0)
        waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}
