/* Adds the capture library to the job's LD_PRELOAD. */
#pragma once

/* A path to `libexec` that is valid in LD_PRELOAD: itself or a new link to it. NULL, with errno set, on failure. */
const char *preload_locate(const char *libexec, const char *spool);
void preload_export(const char *libexec);
