/* A hook for the loading of a library. dlopen itself is not hooked, as its search path depends on its caller. */
#include "core/process.h"
#include "loader/caller_symbols.h"
#include "loader/deep_binding.h"

/* Each library's start-up code calls this if anything defines it: after relocation, before its constructors. */
EXPORT(void, __gmon_start__, void)
{
    if (process.watched)
        deep_binding_redirect(CALLER);
}
