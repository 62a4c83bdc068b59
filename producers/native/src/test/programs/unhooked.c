/*
 * Copies standard input to files by system calls, which no hook sees, whether it is linked statically or not.
 * Usage: unhooked raw|libc hold|leave|die. It opens the files that $OUTPUTS lists with colons, itself or through
 * libc. With `hold` it keeps them open until it is killed, and with `die` it kills itself.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    static char bytes[1 << 20];
    long length = read(STDIN_FILENO, bytes, sizeof bytes);
    int holds = strcmp(arguments[2], "hold") == 0, flags = O_WRONLY | O_CREAT | O_TRUNC;
    for (char *path = strtok(getenv("OUTPUTS"), ":"); path; path = strtok(NULL, ":")) {
        int fd = strcmp(arguments[1], "raw") == 0 ? (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0644) : open(path, flags, 0644);
        if (syscall(SYS_write, fd, bytes, length) != length || (!holds && close(fd) != 0))
            return 1;
    }
    if (strcmp(arguments[2], "die") == 0)
        raise(SIGKILL);
    return holds ? pause() : count < 3;
}
