/* Counts the bytes that the job has handed to each HDF5 dataset since that was last flushed. */
#pragma once
#include "core/open_files.h"

/* `dataset` is any number that stays the same when the dataset is opened again. */
void ledger_written(struct file *file, uint64_t dataset, int64_t bytes);
void ledger_dataset_flushed(struct file *file, uint64_t dataset);
void ledger_file_flushed(struct file *file);
