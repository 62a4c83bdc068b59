/* Reports the backstop's findings in the coverage log: once for each program, however many files it wrote. */
#pragma once
#include "coverage/rank.h"

void report_unseen_writer(const char *program, const char *target);
/* `target` is NULL if the program may have written a target, but none was found. */
void report_static_writer(const char *program, const struct rank *rank, const char *target);
