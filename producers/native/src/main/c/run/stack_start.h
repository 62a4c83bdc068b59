/* Starts the embedded stack beside its agent, which would otherwise do so only once its own JVM is up. */
#pragma once

/* Does not wait for it, and reports nothing: an agent that finds no stack tries again, and says why that fails. */
void stack_start_if_absent(const char *libexec, const char *spool);
