#include "caller_symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "deep_binding.h"

/*
 * A cache of the result for each call site and name. It is a seqlock: a writer makes `version` odd while it works,
 * and a reader that sees `version` change ignores what it read.
 */
static struct call_site {
    atomic_uint version;
    atomic_uint unloads;
    _Atomic(const void *) caller;
    _Atomic(const char *) name;
    _Atomic(void *) function;
} sites[1021];

enum { WAYS = 4 };

static atomic_uint unloads;

/* Invalidates the cache, as another library may be loaded at the same address. */
HOOK(int, dlclose, void *handle)
{
    int result = NEXT(dlclose)(handle);
    unloads++;
    return result;
}

static struct link_map *object_at(const void *address)
{
    Dl_info details;
    struct link_map *object = NULL;
    return dladdr1(address, &details, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* Searches a loaded library and its dependencies. Never returns one of our hooks. */
static void *find_in_library(const char *library, const char *name)
{
    void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *function = dlsym(handle, name);
    NEXT(dlclose)(handle);
    return function && object_at(function) != object_at(sites) ? function : NULL;
}

struct nth_object {
    int skip;
    const char *name;
};

static int take_nth(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct nth_object *wanted = context;
    wanted->name = object->dlpi_name;
    return wanted->skip-- == 0;
}

/* Searches every library. This serves a caller that made a tail call, or that relies on libraries loaded by others. */
static void *find_anywhere(const char *name)
{
    void *function = NULL;
    /* One library at a time, as dlopen inside dl_iterate_phdr could deadlock with another thread's dlopen. */
    for (int index = 0; !function; index++) {
        struct nth_object wanted = {index, NULL};
        if (!dl_iterate_phdr(take_nth, &wanted))
            break;
        function = find_in_library(wanted.name, name);
    }
    return function;
}

static bool has_symbol_versions(const void *function)
{
    const struct link_map *object = object_at(function);
    for (const ElfW(Dyn) *entry = object ? object->l_ld : NULL; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_VERDEF)
            return true;
    return false;
}

/*
 * Resolves a name as the dynamic loader would. A global definition comes first, unless the caller is deep-bound or
 * both libraries have symbol versions, as Debian's serial and parallel HDF5 do.
 */
static void *find(const void *caller, const char *name)
{
    KEEP_ERRNO;
    const struct link_map *object = object_at(caller);
    void *global = dlsym(RTLD_NEXT, name);
    void *own = find_in_library(object ? object->l_name : NULL, name);
    bool prefers_own =
        own && (!global || is_deep_bound(caller) || (has_symbol_versions(own) && has_symbol_versions(global)));
    void *function = prefers_own ? own : global ? global : find_anywhere(name);
    (void)dlerror();
    return function;
}

static void *find_in_same_library(const void *sibling, const char *name)
{
    KEEP_ERRNO;
    const struct link_map *object = object_at(sibling);
    void *function = find_in_library(object ? object->l_name : NULL, name);
    (void)dlerror();
    return function && object_at(function) == object ? function : NULL;
}

static void *find_cached(void *(*search)(const void *, const char *), const void *caller, const char *name)
{
    unsigned now = unloads;
    size_t first = ((uintptr_t)caller * 31 + (uintptr_t)name) % COUNT(sites);
    struct call_site *vacant = &sites[first];
    for (size_t way = 0; way < WAYS; way++) {
        struct call_site *site = &sites[(first + way) % COUNT(sites)];
        unsigned version = site->version;
        bool current = site->unloads == now && site->name, matches = site->caller == caller && site->name == name;
        void *function = site->function;
        if (current && matches && version % 2 == 0 && site->version == version)
            return function;
        vacant = current ? vacant : site;
    }
    void *function = search(caller, name);
    unsigned version = vacant->version & ~1u;
    if (atomic_compare_exchange_strong(&vacant->version, &version, version + 1)) {
        vacant->unloads = now;
        vacant->caller = caller;
        vacant->name = name;
        vacant->function = function;
        vacant->version = version + 2;
    }
    return function;
}

void *function_for_caller(const void *caller, const char *name)
{
    return find_cached(find, caller, name);
}

void *function_in_same_library(const void *sibling, const char *name)
{
    return sibling ? find_cached(find_in_same_library, sibling, name) : NULL;
}

void *function_or_failure(const void *caller, const char *name)
{
    void *function = function_for_caller(caller, name);
    /* A cached NULL may be stale: a library that defines the name may have been loaded since. */
    function = function ? function : find(caller, name);
    return function ? function : (void *)no_such_function;
}

struct text_search {
    const struct link_map *object;
    const char *text;
};

static int search_constants(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct text_search *search = context;
    for (int i = 0; object->dlpi_addr == search->object->l_addr && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const void *start = (void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem(start, segment->p_filesz, search->text, strlen(search->text)))
            return true;
    }
    return false;
}

bool caller_contains(const void *caller, const char *text)
{
    struct text_search search = {object_at(caller), text};
    return search.object && dl_iterate_phdr(search_constants, &search);
}

bool caller_is_named(const void *caller, const char *prefix)
{
    const struct link_map *object = object_at(caller);
    return object && starts_with(base_name(object->l_name), prefix);
}
