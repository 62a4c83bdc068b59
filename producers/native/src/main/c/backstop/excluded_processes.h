/* The processes that the site excludes from capture. What they write is no finding. */
#pragma once
#include <stdbool.h>

void excluded_process_add(int pid);
bool is_excluded_process(int pid);
