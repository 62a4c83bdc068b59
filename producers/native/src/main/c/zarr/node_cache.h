/*
 * Knows which folders are nodes: groups or arrays, with metadata. An answer is kept for at most a second, since other
 * processes may change it. A folder is given as the length of a prefix of a path.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef bool (*node_test)(const char *path, size_t folder);

bool is_node(const char *path, size_t folder);
/* Not cached. */
bool is_node_now(const char *path, size_t folder);

/* The nearest node above a file, or 0. Only folders that are parts of a chunk's key can lie in between. */
size_t node_above(const char *path, node_test test);
/* The same by is_node, but does not look into each numbered folder of an array that is known. */
size_t node_of_chunk(const char *path);

/* These drop the cached answers that a change by this process may have made wrong. */
void nodes_may_be_new(void);
void nodes_may_be_gone(void);
