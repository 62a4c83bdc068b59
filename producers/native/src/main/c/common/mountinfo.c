#include "mountinfo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

struct line {
    const char *id, *parent;
    struct mount_info mount;
};

const char *path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder) - ends_with(folder, "/");
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return strcmp(path + length, "/") == 0 ? "" : path + length;
}

/* Splits off a field and decodes its octal escapes, such as \040 for a space. */
static char *next_field(char **rest)
{
    char *field = strsep(rest, " "), *to = field;
    if (!field)
        return "";
    for (const char *from = field; *from;) {
        bool octal = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ = octal ? (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0')) : *from;
        from += octal ? 4 : 1;
    }
    *to = '\0';
    return field;
}

/* See proc_pid_mountinfo(5). */
static struct line parse(char *rest)
{
    struct line line;
    line.id = next_field(&rest);
    line.parent = next_field(&rest);
    line.mount.device = next_field(&rest);
    line.mount.root = next_field(&rest);
    line.mount.point = next_field(&rest);
    while (rest && strcmp(next_field(&rest), "-") != 0)
        continue;
    /* NFS gives every mount the root "/", and names the folder in its source. */
    const char *type = next_field(&rest);
    if (strcmp(type, "nfs") == 0 || strcmp(type, "nfs4") == 0)
        line.mount.root = next_field(&rest);
    return line;
}

static bool is_child(const struct line *line, const struct line *of)
{
    return line != of && strcmp(line->parent, of->id) == 0;
}

/* Whether something is mounted over a folder above this mount. The order of the lines does not show that. */
static bool is_below_hidden_folder(const struct line *lines, const struct line *line)
{
    for (const struct line *other = lines; other->id; other++) {
        bool is_sibling = strcmp(other->parent, line->parent) == 0 && !is_child(line, other);
        const char *below = is_sibling ? path_below(line->mount.point, other->mount.point) : NULL;
        if ((below && *below) || (is_child(line, other) && is_below_hidden_folder(lines, other)))
            return true;
    }
    return false;
}

static bool is_mounted_over(const struct line *lines, const struct line *line)
{
    for (const struct line *other = lines; other->id; other++)
        if (is_child(other, line) && strcmp(other->mount.point, line->mount.point) == 0)
            return true;
    return false;
}

static struct mount_info *reachable(const struct line *lines, size_t count)
{
    struct mount_info *mounts = calloc(count + 1, sizeof *mounts), *next = mounts;
    for (const struct line *line = lines; mounts && line->id; line++)
        if (!path_below(line->mount.point, "/proc") && !path_below(line->mount.point, "/sys") &&
            !is_mounted_over(lines, line) && !is_below_hidden_folder(lines, line))
            *next++ = line->mount;
    return mounts;
}

struct mount_info *mountinfo_read(void)
{
    FILE *file = fopen("/proc/self/mountinfo", "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t room = 0, count = 0;
    ssize_t bytes = getdelim(&text, &room, '\0', file);
    fclose(file);
    for (ssize_t i = 0; i < bytes; i++)
        count += text[i] == '\n';
    struct line *lines = count ? calloc(count + 1, sizeof *lines) : NULL;
    for (size_t i = 0; lines && i < count; i++)
        lines[i] = parse(strsep(&text, "\n"));
    return lines ? reachable(lines, count) : NULL;
}
