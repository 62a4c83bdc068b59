#include "module.h"

struct module module_callbacks[MAX_MODULES + 1];

#define APPEND(event)                          \
    do {                                       \
        struct module *row = module_callbacks; \
        while (row->event)                     \
            row++;                             \
        row->event = module->event;            \
    } while (0)

void module_register(const struct module *module, char *const *arguments)
{
    if (module->start && !module->start(arguments))
        return;
    APPEND(forking);
    APPEND(forked);
    APPEND(exiting);
    APPEND(target_added);
    APPEND(before_write);
    APPEND(before_resize);
    APPEND(before_write_entry);
    APPEND(after_write_entry);
    APPEND(hdf5_renamed);
    APPEND(file_released);
}
