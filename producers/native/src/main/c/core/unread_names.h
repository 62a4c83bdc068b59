/*
 * Records the base names of the files that this run has deleted or replaced on this node without reading them. It is
 * a Bloom filter beside the coverage log, so it never loses a name. Without a log there is no gate, and no record.
 * `run` creates its file, but not for a job with several hosts: a target written on another would not be checked here.
 */
#pragma once
#include <stdbool.h>

/* False if the record cannot be kept, so that no file may go unread. */
bool unread_names_have_room(void);
void unread_names_add(const char *name);
/* May also be true for another name of the same kind: one in a thousand, once there are 100,000. */
bool unread_names_hold(const char *name);
