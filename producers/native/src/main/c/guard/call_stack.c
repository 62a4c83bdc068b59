#include "call_stack.h"

#include <link.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>
#include <unwind.h>

#include "common/sys.h"
#include "common/text.h"
#include "loader/elf_objects.h"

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

/* The registers of an interrupted thread that say whether it is at a system call. */
struct registers {
    const unsigned char *next_instruction;
    long call, result, second_argument, third_argument;
};

#if defined(__x86_64__)
static const unsigned char SYSTEM_CALL[] = {0x0f, 0x05};

static struct registers registers_in(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct registers){(void *)all[REG_RIP], all[REG_RAX], all[REG_RAX], all[REG_RSI], all[REG_RDX]};
}
#elif defined(__aarch64__)
static const unsigned char SYSTEM_CALL[] = {0x01, 0x00, 0x00, 0xd4};

static struct registers registers_in(const ucontext_t *context)
{
    const unsigned long long *all = context->uc_mcontext.regs;
    return (struct registers){(void *)context->uc_mcontext.pc, (long)all[8], (long)all[0], (long)all[1], (long)all[2]};
}
#else
/* On other processors no thread is ever found at rest. */
static const unsigned char SYSTEM_CALL[] = {0};

static struct registers registers_in(const ucontext_t *context)
{
    (void)context;
    return (struct registers){0};
}
#endif

static bool follows_system_call(struct registers thread)
{
    return thread.next_instruction &&
           memcmp(thread.next_instruction - sizeof SYSTEM_CALL, SYSTEM_CALL, sizeof SYSTEM_CALL) == 0;
}

bool stack_was_woken(const void *context)
{
    /* libc repeats its waits for locks and conditions by itself. They are known by their operation. */
    struct registers thread = registers_in(context);
    long operation = thread.second_argument & ~FUTEX_CLOCK_REALTIME;
    return thread.result == -EINTR && follows_system_call(thread) && operation != FUTEX_WAIT_PRIVATE &&
           operation != FUTEX_WAIT_BITSET_PRIVATE;
}

/* The kernel either fails an interrupted call with EINTR, or puts the thread back before it. */
static bool is_waiting(struct registers thread)
{
    static const long RESTARTED[] = {SYS_read,    SYS_readv, SYS_write,  SYS_recvfrom, SYS_recvmsg, SYS_accept,
                                     SYS_accept4, SYS_wait4, SYS_waitid, SYS_futex,    SYS_flock};
    const unsigned char *next = thread.next_instruction;
    bool has_sent_the_signal =
        thread.result == 0 && (thread.second_argument == SIGTERM || thread.third_argument == SIGTERM);
    if ((thread.result == -EINTR || has_sent_the_signal) && follows_system_call(thread))
        return true;
    for (size_t i = 0; i < COUNT(RESTARTED); i++)
        if (thread.call == RESTARTED[i])
            return memcmp(next, SYSTEM_CALL, sizeof SYSTEM_CALL) == 0;
    return false;
}

enum code { OTHER_CODE, SYSTEM_CODE, DATA_LIBRARY };

struct code_search {
    uintptr_t address;
    enum code found;
};

static int classify(struct dl_phdr_info *loaded, size_t size, void *context)
{
    static const char *const SYSTEM[] = {"libc.", "libc-", "libpthread", "libdl", "ld-", "linux-vdso", "libchunkwatch"};
    struct code_search *search = context;
    if (!find_segment(loaded, size, &(struct search){.function = search->address}))
        return 0;
    struct elf_object object = elf_object_from(loaded);
    const char *name = base_name(loaded->dlpi_name);
    for (size_t i = 0; i < COUNT(SYSTEM); i++)
        if (starts_with(name, SYSTEM[i]))
            search->found = SYSTEM_CODE;
    if (search->found == SYSTEM_CODE || elf_find_symbol(&object, "malloc"))
        search->found = SYSTEM_CODE;
    else if (starts_with(name, "libhdf5") || starts_with(name, "libnetcdf") || elf_find_symbol(&object, "H5open") ||
             elf_find_symbol(&object, "nc_inq_format"))
        search->found = DATA_LIBRARY;
    return 1;
}

static enum code code_at(uintptr_t address)
{
    struct code_search search = {address, OTHER_CODE};
    dl_iterate_phdr(classify, &search);
    return search.found;
}

struct walk {
    int interruptions;
    bool in_library;
};

static _Unwind_Reason_Code visit_interrupted(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    int interrupted = 0;
    walk->in_library = code_at(_Unwind_GetIPInfo(frame, &interrupted)) == DATA_LIBRARY;
    walk->interruptions += interrupted != 0;
    return walk->in_library ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool stack_is_at_rest(const void *context)
{
    struct registers thread = registers_in(context);
    if (!thread.next_instruction || (code_at((uintptr_t)thread.next_instruction) == SYSTEM_CODE && !is_waiting(thread)))
        return false;
    struct walk walk = {0};
    _Unwind_Backtrace(visit_interrupted, &walk);
    return !walk.in_library && walk.interruptions == 1;
}
