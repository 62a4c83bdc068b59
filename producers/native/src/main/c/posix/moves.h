/* Follows the calls that rename or link. All preserve errno. */
#pragma once
#include "dir_entries.h"

struct move {
    struct dir_entry from, to;
    struct replacement replacement;
};

enum move_kind { MOVE_RENAME, MOVE_LINK, MOVE_EXCHANGE };

void move_begin(struct move *move, int from_folder, const char *from, int to_folder, const char *to);
void move_end(struct move *move, enum move_kind kind, bool failed);
