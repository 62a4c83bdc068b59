/* Reports writes of zarr-python that capture cannot fully see. */
#pragma once

/*
 * A chunk that was read is being rewritten, and the Python hook is not active. Reports that as unwatched if the
 * writer is zarr-python. `staged` is the temporary file, or NULL.
 */
void report_rewrite_without_hook(const char *staged);
/* zarr-python has written to the store of this name, and no watched file got the data. */
void report_unwatched_store(const char *name);
