/*
 * Makes the hooks work for a library that was loaded with RTLD_DEEPBIND. Such a library, and each one that is
 * loaded with it, looks for a function among its dependencies first, and so finds libc's and not our hook.
 */
#pragma once
#include <stdbool.h>

/* Whether the library that contains this code is deep-bound. */
bool is_deep_bound(const void *code);
/* If that library is deep-bound, redirects its references to our hooks. Call it before the library's constructors. */
void deep_binding_redirect(const void *code);
