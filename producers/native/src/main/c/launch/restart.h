/* Restarts this process under chunkwatch-run, before its main function has run. */
#pragma once

/*
 * Execs `chunkwatch-run MODE PROGRAM ARGUMENT0 ARGUMENT...` from this library's folder, with the present
 * environment. Returns if that cannot be done. The mode must ensure that PROGRAM does not restart again. Only for
 * the library's constructor, which gets the arguments.
 */
void restart_under_run(const char *mode, char *const *arguments);
