/* Reads the ELF tables of a loaded program or library directly from memory, without dlsym. */
#pragma once
#include <link.h>
#include <stdbool.h>

struct elf_object {
    uintptr_t base;
    const ElfW(Phdr) *segments;
    int segment_count;
    const ElfW(Sym) *symbols;
    const char *names;
    const uint32_t *gnu_hash, *hash;
    /* One table for data, and one for calls. */
    struct {
        const ElfW(Rela) *first;
        size_t count;
    } relocations[2];
};

/* Gets a symbol's name and the slot where the loader stores its address. Returns true to stop the iteration. */
typedef bool slot_visitor(const struct elf_object *object, const char *name, void **slot, void *context);

struct elf_object elf_object_from(const struct dl_phdr_info *loaded);
/* Returns false if no loaded object contains the address. */
bool elf_object_containing(const void *address, struct elf_object *object);
/* The address of a symbol that the object itself defines, or NULL. */
void *elf_find_symbol(const struct elf_object *object, const char *name);
void elf_each_slot(const struct elf_object *object, slot_visitor *visit, void *context);
/* Leaves the slot as it is if its page cannot be made writable. */
void elf_set_slot(const struct elf_object *object, void **slot, void *address);
