/* Carries strings in one environment variable, in characters that mean nothing to a shell. */
#pragma once
#include "text.h"

/* Well below what the kernel allows a variable, and Apptainer a whole launch. */
enum { MAX_STRING_LIST_BYTES = 48 * 1024 };

void string_list_add(struct text *list, const char *string);
/* The strings, then NULL, in memory that is never freed. NULL if there is no memory. */
char **string_list_parse(const char *list);
