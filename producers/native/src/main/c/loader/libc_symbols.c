#include "libc_symbols.h"

#include <dlfcn.h>
#include <string.h>

#include "common/sys.h"

/* The linker marks the ends of the section that HOOK fills. */
extern struct libc_symbol __start_nexts[] __attribute__((visibility("hidden")));
extern struct libc_symbol __stop_nexts[] __attribute__((visibility("hidden")));

long no_such_function(void)
{
    errno = ENOSYS;
    return -1;
}

void *libc_symbol_find(struct libc_symbol *next)
{
    /* Since glibc 2.33, __xstat and similar functions exist only under each architecture's first symbol version. */
    static const char *const first_versions[] = {"GLIBC_2.2.5", "GLIBC_2.17"};
    KEEP_ERRNO;
    void *function = dlsym(RTLD_NEXT, next->name);
    for (size_t i = 0; !function && i < COUNT(first_versions); i++)
        function = dlvsym(RTLD_NEXT, next->name, first_versions[i]);
    if (!function)
        (void)dlerror();
    return next->function = function ? function : (void *)no_such_function;
}

void libc_symbols_find_all(void)
{
    for (struct libc_symbol *next = __start_nexts; next < __stop_nexts; next++)
        libc_function(next);
}

bool is_hooked_libc_symbol(const char *name)
{
    for (const struct libc_symbol *next = __start_nexts; next < __stop_nexts; next++)
        if (strcmp(next->name, name) == 0)
            return true;
    return false;
}
