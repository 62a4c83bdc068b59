/* Reads capture.exclude-folders and capture.exclude-programs, and exports them for coverage/exclusions.h. */
#pragma once
#include <stdbool.h>

/* `continues` says that this is part of a run from elsewhere, where an excluded program may have started it. */
void site_exclusions_export(bool continues);
