/*
 * A set of hashes that all processes with this spool share. Each member expires, and when there is no room, the one
 * that would expire first gives way. Without room for its file the set is always empty.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void node_memory_configure(const char *spool);
bool node_memory_has(uint64_t hash);
void node_memory_add(uint64_t hash, uint32_t seconds);
void node_memory_remove(uint64_t hash);
