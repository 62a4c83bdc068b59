/* The `run` that the library puts above a process which a launcher has taken far from its origin. */
#pragma once
#include <stdbool.h>

struct branch {
    bool is_new_run;      /* whether there is no run that it could be part of */
    bool on_another_host; /* than that run */
};

/* Makes the environment this host's and this allocation's. */
struct branch branch_settle(void);
/* Tells the library in all that this process starts that it is at home. */
void branch_export_origin(void);
