/* Holds the guard's descriptors so that the job can still open as many files as it could alone. */
#pragma once
#include <stdbool.h>

/* Takes over a descriptor, and returns its new number. Returns -1, having closed it, if there is no room. */
int spare_descriptor_from(int fd);
/* Does nothing for -1. */
void spare_descriptor_close(int fd);
/* Whether it counts against the job's limit after all, because that could not be raised. */
bool spare_descriptor_counts(int fd);
