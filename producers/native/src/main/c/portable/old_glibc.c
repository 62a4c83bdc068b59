/* Defines the functions that a new glibc's headers and unwinder call, and that an image's old glibc lacks. */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>

#if __GLIBC_PREREQ(2, 35)
struct search {
    uintptr_t address;
    struct dl_find_object *found;
};

static int visit(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    int holds = 0;
    *search->found = (struct dl_find_object){0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->found->dlfo_eh_frame = (void *)start;
    }
    return holds;
}

/* Fills in only the frame table, which is all that the unwinder needs. */
int find_object(void *address, struct dl_find_object *found) __asm__("_dl_find_object");
int find_object(void *address, struct dl_find_object *found)
{
    return dl_iterate_phdr(visit, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}
#endif

#if __GLIBC_PREREQ(2, 38)
/* The C23 forms differ from the plain ones only in reading "0b" as binary. */
#define BEFORE_C23(type, name)                                                          \
    type plain_##name(const char *, char **, int) __asm__(#name);                       \
    type c23_##name(const char *text, char **end, int base) __asm__("__isoc23_" #name); \
    type c23_##name(const char *text, char **end, int base)                             \
    {                                                                                   \
        return plain_##name(text, end, base);                                           \
    }

BEFORE_C23(long, strtol)
BEFORE_C23(long long, strtoll)
#endif
