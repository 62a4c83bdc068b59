/* The `run` that the library puts above a process which a launcher has taken far from its origin. */
#pragma once
#include <stdbool.h>

struct continuation {
    bool is_new_run;      /* whether there is no run that it could be part of */
    bool on_another_host; /* than that run */
};

/* Makes the environment this host's and this allocation's. */
struct continuation continuation_prepare(void);
/* Tells the library in all that this process starts that it is at home. */
void export_origin(void);
