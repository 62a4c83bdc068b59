#include "identity.h"

#include <stdlib.h>
#include <string.h>

#include "container.h"
#include "sys.h"
#include "text.h"

/* Fields of /proc/PID/stat; see proc_pid_stat(5). */
enum { NAME_FIELD = 2, START_TIME_FIELD = 22 };

static void read_line(const char *path, char *line, size_t bytes)
{
    int fd = sys_open(AT_FDCWD, path, O_RDONLY);
    ssize_t length = fd < 0 ? 0 : sys_pread(fd, line, bytes - 1, 0);
    if (fd >= 0)
        sys_close(fd);
    length = length < 0 ? 0 : length;
    line[length > 0 && line[length - 1] == '\n' ? length - 1 : length] = '\0';
}

static int64_t start_ticks(void)
{
    static char line[1024];
    read_line("/proc/self/stat", line, sizeof line);
    const char *at = strrchr(line, ')');
    for (int field = NAME_FIELD; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

const struct identity *identity_read(void)
{
    static struct identity identity;
    struct stat status;
    identity.start_ticks = start_ticks();
    identity.pid_namespace = sys_stat(AT_FDCWD, "/proc/self/ns/pid", &status, 0) ? (int64_t)status.st_ino : 0;
    struct text host = text_in(identity.host, sizeof identity.host);
    if (container.host)
        text_add(&host, container.host);
    else
        read_line("/proc/sys/kernel/hostname", identity.host, sizeof identity.host);
    read_line("/proc/sys/kernel/random/boot_id", identity.boot_id, sizeof identity.boot_id);
    return &identity;
}

uint64_t random_bits(void)
{
    enum { WITHOUT_BLOCKING = 1 };
    int64_t seed[] = {0, getpid(), clock_nanos(CLOCK_REALTIME), monotonic_nanos()};
    syscall(SYS_getrandom, &seed[0], sizeof seed[0], WITHOUT_BLOCKING);
    return hash_bytes(seed, sizeof seed);
}
