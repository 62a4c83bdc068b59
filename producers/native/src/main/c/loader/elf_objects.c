#include "elf_objects.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/sys.h"

/* glibc makes these addresses absolute, except where the dynamic section is read-only. */
static const void *address_in(const struct elf_object *object, const ElfW(Dyn) *entry)
{
    return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->base ? object->base : 0));
}

static void read_tables(struct elf_object *object, const ElfW(Dyn) *entry)
{
    size_t relative = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        switch (entry->d_tag) {
        case DT_SYMTAB: object->symbols = address_in(object, entry); break;
        case DT_STRTAB: object->names = address_in(object, entry); break;
        case DT_GNU_HASH: object->gnu_hash = address_in(object, entry); break;
        case DT_HASH: object->hash = address_in(object, entry); break;
        case DT_RELA: object->relocations[0].first = address_in(object, entry); break;
        case DT_RELASZ: object->relocations[0].count = entry->d_un.d_val / sizeof(ElfW(Rela)); break;
        case DT_RELACOUNT: relative = entry->d_un.d_val; break;
        case DT_JMPREL: object->relocations[1].first = address_in(object, entry); break;
        case DT_PLTRELSZ: object->relocations[1].count = entry->d_un.d_val / sizeof(ElfW(Rela)); break;
        }
    }
    /* Skips the relative relocations. They come first, are the large majority, and name no symbol. */
    if (relative > 0 && relative <= object->relocations[0].count) {
        object->relocations[0].first += relative;
        object->relocations[0].count -= relative;
    }
}

struct elf_object elf_object_from(const struct dl_phdr_info *loaded)
{
    struct elf_object object = {
        .base = loaded->dlpi_addr, .segments = loaded->dlpi_phdr, .segment_count = loaded->dlpi_phnum};
    for (int i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_DYNAMIC)
            read_tables(&object, (void *)(object.base + object.segments[i].p_vaddr));
    return object;
}

static const ElfW(Phdr) *segment_holding(const struct elf_object *object, const void *address, ElfW(Word) type)
{
    for (const ElfW(Phdr) *segment = object->segments; segment < object->segments + object->segment_count; segment++)
        if (segment->p_type == type && (uintptr_t)address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

struct search {
    const void *address;
    struct elf_object *found;
};

static int take_if_holding(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct elf_object extent = {
        .base = loaded->dlpi_addr, .segments = loaded->dlpi_phdr, .segment_count = loaded->dlpi_phnum};
    if (!segment_holding(&extent, search->address, PT_LOAD))
        return false;
    *search->found = elf_object_from(loaded);
    return true;
}

bool elf_object_containing(const void *address, struct elf_object *object)
{
    return dl_iterate_phdr(take_if_holding, &(struct search){address, object});
}

static void *definition_at(const struct elf_object *object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    bool matches = symbol->st_shndx != SHN_UNDEF && strcmp(object->names + symbol->st_name, name) == 0;
    return matches ? (void *)(object->base + symbol->st_value) : NULL;
}

/* The table is four counts, a Bloom filter, buckets, and chains whose last element is odd. */
static void *find_by_gnu_hash(const struct elf_object *object, const char *name)
{
    uint32_t hash = 5381;
    for (const unsigned char *at = (const void *)name; *at; at++)
        hash = hash * 33 + *at;
    uint32_t bucket_count = object->gnu_hash[0], first_hashed = object->gnu_hash[1];
    const uint32_t *buckets = object->gnu_hash + 4 + 2 * object->gnu_hash[2], *chains = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0; index++) {
        void *found = definition_at(object, index, name);
        if (found || chains[index - first_hashed] & 1)
            return found;
    }
    return NULL;
}

void *elf_find_symbol(const struct elf_object *object, const char *name)
{
    if (object->gnu_hash)
        return find_by_gnu_hash(object, name);
    /* The older table's second word counts the symbols. */
    void *found = NULL;
    for (uint32_t index = 0; !found && object->hash && index < object->hash[1]; index++)
        found = definition_at(object, index, name);
    return found;
}

void elf_each_slot(const struct elf_object *object, slot_visitor *visit, void *context)
{
    for (size_t table = 0; table < COUNT(object->relocations); table++) {
        for (size_t i = 0; i < object->relocations[table].count; i++) {
            const ElfW(Rela) *relocation = &object->relocations[table].first[i];
            size_t symbol = ELF64_R_SYM(relocation->r_info);
            if (symbol != STN_UNDEF && relocation->r_addend == 0 && relocation->r_offset % sizeof(void *) == 0 &&
                visit(object, object->names + object->symbols[symbol].st_name,
                      (void **)(object->base + relocation->r_offset), context))
                return;
        }
    }
}

void elf_set_slot(const struct elf_object *object, void **slot, void *address)
{
    const ElfW(Phdr) *loaded = segment_holding(object, slot, PT_LOAD);
    const ElfW(Phdr) *relro = segment_holding(object, slot, PT_GNU_RELRO);
    if (!loaded || !(loaded->p_flags & PF_W))
        return;
    size_t page_bytes = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)slot & -page_bytes;
    /* If the RELRO segment does not fill its last page, the loader leaves that page writable. */
    bool read_only = relro && page + page_bytes <= object->base + relro->p_vaddr + relro->p_memsz;
    if (read_only && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = address;
    if (read_only)
        mprotect((void *)page, page_bytes, PROT_READ);
}
