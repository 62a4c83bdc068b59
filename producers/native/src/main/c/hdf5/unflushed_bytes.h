/* Counts the bytes that the job has written to each HDF5 dataset since that dataset was last flushed. */
#pragma once
#include "core/open_files.h"

/* `dataset` is any number that stays the same when the dataset is opened again. */
void unflushed_add(struct file *file, uint64_t dataset, int64_t bytes);
void unflushed_clear_dataset(struct file *file, uint64_t dataset);
void unflushed_clear_file(struct file *file);
