/* Holds the guard's descriptors so that the job can still open as many files as it could alone. */
#pragma once

/* Takes over a descriptor, and returns its new number. Returns -1, having closed it, if there is no room. */
int spare_descriptor_from(int fd);
/* Does nothing for -1. */
void spare_descriptor_close(int fd);
