/* Parses durations. Both functions return milliseconds, or -1 for text that is not valid. */
#pragma once
#include <stdint.h>

/* Reads Slurm's and PBS's [DAYS-][HOURS:]MINUTES:SECONDS. */
int64_t parse_clock_time(const char *text);
/* Reads such as "90m" or "1h30m". Refuses a bare number, which is seconds to PBS and minutes to Slurm. */
int64_t parse_duration_with_units(const char *text);
