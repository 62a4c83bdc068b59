#include "deep_binding.h"

#include <string.h>

#include "common/sys.h"
#include "elf_objects.h"
#include "libc_symbols.h"

#define MARKER "__cxa_finalize"

/*
 * This hook only detects deep binding. Every library refers to this function, and the loader binds that reference
 * at load time. So a library that has any other address for it than this hook's is deep-bound.
 */
HOOK(void, __cxa_finalize, void *library)
{
    NEXT(__cxa_finalize)(library);
}

static bool check_marker(const struct elf_object *object, const char *name, void **slot, void *deep)
{
    (void)object;
    if (strcmp(name, MARKER) != 0)
        return false;
    *(bool *)deep = *slot != (void *)hook___cxa_finalize;
    return true;
}

static bool binds_deeply(const struct elf_object *object)
{
    bool deep = false;
    elf_each_slot(object, check_marker, &deep);
    return deep;
}

bool is_deep_bound(const void *code)
{
    struct elf_object object;
    return elf_object_containing(code, &object) && binds_deeply(&object);
}

struct definitions {
    const struct elf_object *capture;
    const char *name;
    int all, deep_bound;
};

static int count_definition(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct definitions *definitions = context;
    struct elf_object object = elf_object_from(loaded);
    if (object.base != definitions->capture->base && elf_find_symbol(&object, definitions->name)) {
        definitions->all++;
        definitions->deep_bound += binds_deeply(&object);
    }
    return 0;
}

/*
 * Whether the hook is sure to forward a call to the function that the library would have reached. It is not if the
 * library defines its own `write`, or if two copies of HDF5 are loaded, as a tail call could hide the caller.
 */
static bool is_unambiguous(const struct elf_object *capture, const char *name)
{
    struct definitions definitions = {capture, name, 0, 0};
    dl_iterate_phdr(count_definition, &definitions);
    return is_hooked_libc_symbol(name) ? definitions.deep_bound == 0 : definitions.all == 1;
}

static bool redirect(const struct elf_object *library, const char *name, void **slot, void *capture)
{
    void *hook = elf_find_symbol(capture, name);
    if (hook && strcmp(name, MARKER) != 0 && is_unambiguous(capture, name))
        elf_set_slot(library, slot, hook);
    return false;
}

void deep_binding_redirect(const void *code)
{
    KEEP_ERRNO;
    struct elf_object library, capture;
    if (elf_object_containing(code, &library) && binds_deeply(&library) && elf_object_containing(redirect, &capture))
        elf_each_slot(&library, redirect, &capture);
}
