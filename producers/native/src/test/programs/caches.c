/* Changes that make wrong what capture remembers or assumes. Raw system calls stand for another process's. */
#include "cases.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#define TEMPORARY ".0123456789abcdef0123456789abcdef.partial"

static const char TEXT[32] = "some text", HEADER[32] = "CDF\1";

static void put(const char *name, const char *bytes)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, bytes, 32) == 32 && close(fd) == 0);
}

static void put_unseen(const char *name, const char *bytes)
{
    long fd = syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CREAT, 0644);
    CHECK(syscall(SYS_write, fd, bytes, 32) == 32 && syscall(SYS_close, fd) == 0);
}

static void shift_time(const char *name, int seconds)
{
    struct timespec at = {.tv_sec = time(NULL) + seconds};
    CHECK(utimensat(AT_FDCWD, name, (struct timespec[]){at, at}, 0) == 0);
}

CASE(rewritten_at_once)
{
    struct stat status;
    put("t", TEXT);
    CHECK(stat("t", &status) == 0);
    put_unseen("t", HEADER);
    CHECK(utimensat(AT_FDCWD, "t", (struct timespec[]){status.st_atim, status.st_mtim}, 0) == 0);
    CHECK(rename("t", "u") == 0);
}

CASE(rewritten_later)
{
    put("t", TEXT);
    put_unseen("t", HEADER);
    shift_time("t", 5);
    CHECK(rename("t", "u") == 0);
}

CASE(rewritten_with_an_old_time)
{
    put("t", TEXT);
    put_unseen("t", HEADER);
    shift_time("t", -60);
    CHECK(rename("t", "u") == 0);
}

CASE(rewritten_by_a_child)
{
    put("t", TEXT);
    pid_t child = fork();
    if (child == 0) {
        put_unseen("t", HEADER);
        _exit(0);
    }
    CHECK(status_of(child) == 0 && rename("t", "u") == 0);
}

CASE(rewritten_by_itself)
{
    put("t", TEXT);
    put("t", HEADER);
    CHECK(rename("t", "u") == 0);
}

CASE(signature_in_pieces)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, HEADER, 2) == 2 && write(fd, HEADER + 2, 30) == 30 && close(fd) == 0);
    CHECK(rename("t", "u") == 0);
}

CASE(rewritten_through_a_stream)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    CHECK(write(fd, TEXT, 32) == 32 && lseek(fd, 0, SEEK_SET) == 0);
    FILE *stream = fdopen(fd, "w");
    CHECK(fprintf(stream, "CDF%c", 1) == 4 && fclose(stream) == 0 && rename("t", "u") == 0);
}

static void delete(const char *name)
{
    CHECK(unlink(name) == 0);
}

static void move(const char *name)
{
    CHECK(rename(name, "plain") == 0);
}

static void replace(const char *name)
{
    put("new", TEXT);
    CHECK(rename("new", name) == 0);
}

/* Makes and then uses enough plain files for capture to stop reading their like. */
static void in_bulk(const char *format, void (*make)(const char *, const char *), void (*use)(const char *))
{
    char name[32];
    for (int number = 0; number < 20; number++) {
        snprintf(name, sizeof name, format, number);
        make(name, TEXT);
        use(name);
    }
}

CASE(rewritten_in_bulk_by_a_child)
{
    in_bulk("f%d.tmp", put, move);
    put("f77.tmp", TEXT);
    pid_t child = fork();
    if (child == 0)
        _exit(pwrite(open("f77.tmp", O_WRONLY), HEADER, 32, 0) != 32);
    CHECK(status_of(child) == 0 && rename("f77.tmp", "moved") == 0);
}

CASE(renamed_among_plain_files)
{
    in_bulk("f%d.txt", put_unseen, move);
    in_bulk("f%d.txt", put, move);
    put_unseen("f7.txt", HEADER);
    CHECK(rename("f7.txt", "moved") == 0);
}

/* As in `static-program > f77.tmp; mv f77.tmp NAME`. */
static void rename_what_another_filled(const char *name)
{
    in_bulk("f%d.tmp", put, move);
    put("f77.tmp", TEXT);
    put_unseen("f77.tmp", HEADER);
    CHECK(rename("f77.tmp", name) == 0);
}

CASE(renamed_to_a_telling_suffix)
{
    rename_what_another_filled("moved.nc");
}

CASE(renamed_to_a_targets_kind_of_name)
{
    put("moved1", HEADER);
    rename_what_another_filled("moved2");
}

CASE(reused_for_a_folder)
{
    in_bulk("f%d.tmp", put, move);
    put("name", TEXT);
    CHECK(unlink("../out/name") == 0 && mkdir("name", 0755) == 0);
    put_unseen("name/t", HEADER);
    CHECK(rename("name", "moved") == 0);
}

CASE(deleted_among_plain_files)
{
    put("watched.csv", HEADER);
    const char *const formats[] = {"f%d", "f%d.log", "f%d.csv"}, *const targets[] = {"data", "f.h5.log", "watched.csv"};
    for (int i = 0; i < 3; i++) {
        put_unseen(targets[i], HEADER);
        in_bulk(formats[i], put_unseen, delete);
        delete(targets[i]);
    }
    in_bulk("f%d.txt", put_unseen, delete);
    put_unseen("e.txt", HEADER);
    put("e.txt", TEXT);
}

static void lose_a_target(void (*use)(const char *))
{
    in_bulk("f%d.txt", put_unseen, use);
    put_unseen("lost.txt", HEADER);
    use("lost.txt");
    put("beside.txt", HEADER);
    put("lost.txt", HEADER);
}

CASE(deleted_unread)
{
    lose_a_target(delete);
}

CASE(replaced_unread)
{
    lose_a_target(replace);
}

CASE(first_write_after_anothers)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_EXCL, 0644);
    put_unseen("t", HEADER);
    CHECK(lseek(fd, 32, SEEK_SET) == 32 && write(fd, TEXT, 32) == 32);
}

CASE(first_write_after_a_childs)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_EXCL, 0644);
    pid_t child = fork();
    if (child == 0)
        _exit(syscall(SYS_write, fd, HEADER, 32) != 32);
    CHECK(status_of(child) == 0 && write(fd, TEXT, 32) == 32);
}

CASE(first_write_after_a_living_childs)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_EXCL, 0644), done[2];
    CHECK(pipe(done) == 0);
    if (fork() == 0)
        _exit(syscall(SYS_write, fd, HEADER, 32) != 32 || write(done[1], "", 1) != 1);
    CHECK(read(done[0], &(char){0}, 1) == 1 && write(fd, TEXT, 32) == 32);
}

/* Makes an archive of a target, behind a heading that passes no hook. */
CASE(copied_behind_a_heading)
{
    put_unseen("source", HEADER);
    int fd = open("archive", O_WRONLY | O_CREAT | O_EXCL, 0644);
    CHECK(syscall(SYS_write, fd, TEXT, 32) == 32 && sendfile(fd, open("source", O_RDONLY), NULL, 32) == 32);
}

CASE(append_set_through_a_duplicate)
{
    int fd = open("t", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    CHECK(fcntl(dup(fd), F_SETFL, O_APPEND) == 0);
    CHECK(write(fd, HEADER, 32) == 32 && pwrite(fd, TEXT, 8, 8) == 8 && close(fd) == 0);
}

CASE(locks_on_a_reused_descriptor)
{
    put_unseen("t", HEADER);
    put_unseen("other", HEADER);
    int first = open("other", O_WRONLY);
    CHECK(lockf(first, F_LOCK, 0) == 0 && unlink("other") == 0 && close(first) == 0);
    CHECK(open("t", O_WRONLY) == first && lockf(first, F_LOCK, 0) == 0 && rename("t", "u") == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(lockf(open("u", O_WRONLY), F_TEST, 0) == 0);
    CHECK(status_of(child) == 0);
}

/* Makes the store "s" and opens a temporary file for its chunk "0", as zarr-python does under the hook. */
static int open_temporary(const char *name)
{
    CHECK(mkdir("s", 0755) == 0);
    put_unseen("s/zarr.json", TEXT);
    int (*declare)(const char *) = dlsym(RTLD_DEFAULT, "chunkwatch_write_begins");
    CHECK(declare("0") >= 0);
    return open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
}

static void write_temporary(const char *name)
{
    int fd = open_temporary(name);
    CHECK(write(fd, TEXT, 16) == 16 && write(fd, TEXT, 16) == 16 && close(fd) == 0);
}

CASE(wild_paths)
{
    write_temporary("s/0" TEMPORARY);
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages + page, page, PROT_NONE) == 0);
    char *const wild[] = {NULL, (char *)8, memset(pages + page - 5, 'x', 5)};
    for (int i = 0; i < 3; i++) {
        CHECK(open(wild[i], O_WRONLY | O_CREAT | O_TRUNC, 0644) == -1 && errno == EFAULT);
        CHECK(rename(wild[i], "s/0") == -1 && errno == EFAULT);
        CHECK(rename("s/0" TEMPORARY, wild[i]) == -1 && errno == EFAULT);
        CHECK(link("s/0" TEMPORARY, wild[i]) == -1 && errno == EFAULT);
        CHECK(unlink(wild[i]) == -1 && errno == EFAULT);
    }
}

CASE(renamed_while_open)
{
    CHECK(mkdir("s", 0755) == 0 && symlink("s", "link") == 0);
    put_unseen("s/zarr.json", TEXT);
    int fd = open("link/0.__lock", O_WRONLY | O_CREAT, 0644);
    CHECK(write(fd, TEXT, 32) == 32 && rename("link/0.__lock", "link/0") == 0 && close(fd) == 0);
}

CASE(store_renamed_meanwhile)
{
    write_temporary("s/0" TEMPORARY);
    CHECK(syscall(SYS_renameat, AT_FDCWD, "s", AT_FDCWD, "moved") == 0);
    CHECK(rename("moved/0" TEMPORARY, "moved/0") == 0);
}

CASE(working_folder_changed_meanwhile)
{
    write_temporary("s/0" TEMPORARY);
    CHECK(chdir("s") == 0 && rename("0" TEMPORARY, "0") == 0);
}

CASE(written_through_a_link)
{
    CHECK(symlink("s", "link") == 0);
    write_temporary("link/0" TEMPORARY);
    CHECK(rename("link/0" TEMPORARY, "link/0") == 0);
}

CASE(first_write_after_a_seek)
{
    int fd = open_temporary("s/0" TEMPORARY);
    CHECK(lseek(fd, 5, SEEK_SET) == 5 && write(fd, TEXT, 10) == 10);
    CHECK(lseek(fd, 10, SEEK_SET) == 10 && write(fd, TEXT, 10) == 10 && close(fd) == 0);
    CHECK(rename("s/0" TEMPORARY, "s/0") == 0);
}

CASE(first_write_after_a_seek_is_cut)
{
    int fd = open_temporary("s/0" TEMPORARY);
    CHECK(lseek(fd, 5, SEEK_SET) == 5 && write(fd, TEXT, 10) == 10 && ftruncate(fd, 10) == 0 && close(fd) == 0);
    CHECK(rename("s/0" TEMPORARY, "s/0") == 0);
}

/* The array "s" has nested chunks. Another array then appears in one of its numbered folders. */
CASE(array_appears_in_a_known_array)
{
    CHECK(mkdir("s", 0755) == 0 && mkdir("s/c", 0755) == 0 && mkdir("s/c/0", 0755) == 0);
    put_unseen("s/zarr.json", TEXT);
    put("s/c/0/0", TEXT);
    CHECK(mkdir("s/c/1", 0755) == 0);
    put_unseen("s/c/1/.zarray", TEXT);
    CHECK(close(open("s/c/1/.zarray", O_RDONLY)) == 0);
    put("s/c/1/0", TEXT);
}

/* A numbered folder without metadata says nothing about the one beside it. */
CASE(numbered_members_of_a_group)
{
    CHECK(mkdir("s", 0755) == 0 && mkdir("s/0", 0755) == 0 && mkdir("s/1", 0755) == 0);
    put_unseen("s/.zgroup", TEXT);
    put_unseen("s/1/.zarray", TEXT);
    put("s/0/0", TEXT);
    CHECK(unlink("s/1/0") != 0);
}
