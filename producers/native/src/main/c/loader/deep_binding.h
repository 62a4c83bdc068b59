/*
 * Brings a library that was loaded with RTLD_DEEPBIND back under capture. Such a library, and each that
 * is loaded with it, looks for a function among its dependencies first, and so finds libc's and not ours.
 */
#pragma once
#include <stdbool.h>

/* Whether the library that holds this code was loaded that way. */
bool is_deep_bound(const void *code);
/* If it was, points its references to hooked functions at the hooks. Call it before its constructors run. */
void deep_binding_redirect(const void *code);
