/* Carries strings in one environment variable, in characters that mean nothing to a shell. */
#pragma once
#include "text.h"

/* Well below what the kernel allows a variable, and Apptainer a whole launch. */
enum { PARCEL_BYTES = 48 * 1024 };

void parcel_add(struct text *parcel, const char *string);
/* The strings, then NULL, in memory that is never freed. NULL if there is no memory. */
char **parcel_open(const char *parcel);
