/* Starts this process anew under chunkwatch-run, before its main function has run. */
#pragma once

/*
 * Becomes `chunkwatch-run MODE PROGRAM ARGUMENT0 ARGUMENT...`, the one beside this library, with the
 * present environment. Returns if that cannot be done. The mode must see to it that PROGRAM does not
 * ask again. For the library's constructor only, which is given the arguments.
 */
void restart_under_run(const char *mode, char *const *arguments);
