#include "call_stack.h"

#include <link.h>
#include <stdint.h>
#include <unwind.h>

struct search {
    uintptr_t function;
    uintptr_t start, bytes; /* of the segment that holds it */
    bool found;
};

static int find_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && search->function - start < segment->p_memsz) {
            search->start = start;
            search->bytes = segment->p_memsz;
            return true;
        }
    }
    return false;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *context)
{
    struct search *search = context;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    search->found = interrupted || address - search->start < search->bytes;
    return search->found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool stack_is_in_callback(const void *function)
{
    struct search search = {.function = (uintptr_t)function};
    dl_iterate_phdr(find_segment, &search);
    _Unwind_Backtrace(visit, &search);
    return search.found;
}
