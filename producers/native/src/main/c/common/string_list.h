/* Packs a list of strings into one environment variable, using only characters that are safe in a shell. */
#pragma once
#include "text.h"

/* Well below the kernel's limit for one variable, and Apptainer's for a whole launch. */
enum { MAX_STRING_LIST_BYTES = 48 * 1024 };

void string_list_add(struct text *list, const char *string);
/* Returns the strings, followed by NULL, in memory that is never freed. NULL if there is no memory. */
char **string_list_parse(const char *list);
