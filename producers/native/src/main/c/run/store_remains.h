/*
 * A store counts as deleted once its root metadata is. If its chunks are still there when the run ends, the job has
 * broken the store and not deleted it, as `find -name '*.json' -delete` does. It then becomes a target again.
 */
#pragma once
#include <stdbool.h>

/* The job has deleted the metadata at this root. */
void store_remains_watch(const char *root, bool shared);
/* Journals each such folder that has chunks and no metadata, so that it gets a verdict. */
void store_remains_report(void);
