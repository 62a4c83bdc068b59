/* A hook for the loading of a library. dlopen has none, as where it searches depends on who calls it. */
#include "capture/callers.h"
#include "capture/deep_binding.h"
#include "capture/process.h"

/* Each library's start-up code calls this if anything defines it: after relocation, before its constructors. */
EXPORT(void, __gmon_start__, void)
{
    if (process.watched)
        deep_binding_redirect(CALLER);
}
