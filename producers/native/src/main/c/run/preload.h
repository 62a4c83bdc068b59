/* Puts capture into the environment of the job. */
#pragma once

/* A name for `libexec` that can stand in LD_PRELOAD, or NULL with errno set. */
const char *preload_locate(const char *libexec, const char *spool);
void preload_export(const char *libexec);
