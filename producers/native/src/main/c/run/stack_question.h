/*
 * Has the embedded stack run the command run-summary, which spares `run` the start of a JVM. QueryProtocol.java
 * describes what is said.
 */
#pragma once

enum { STACK_GAVE_NO_ANSWER = -1 };

/*
 * Prints the command's output on standard error, and returns its exit status. `arguments` ends with NULL. Prints
 * nothing if there is no stack of this user and installation, or if it fails or falls silent. A signal that would
 * have ended the command gives EXIT_USAGE.
 */
int stack_question_ask(const char *libexec, const char *const *arguments);
