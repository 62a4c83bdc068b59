/* Files that the ranks of a job open together through MPI-IO. All leave errno alone. */
#pragma once
#include "core/open_files.h"

/*
 * An MPI handle, an int or a pointer. Open MPI's handles are pointers and MPICH's are ints, whose
 * upper half is then undefined, so only the lower half is compared.
 */
typedef uintptr_t word;

/* Whether the access mode of MPI_File_open allows writing. */
bool collective_mode_writes(word mode);
/* MPI_Comm_dup has stored a communicator here. */
void collective_duplicated(const void *communicator);
/* Before MPI_File_open: whether only HDF5 knows this communicator, so that waits on it are HDF5's. */
bool collective_is_private(const void *caller, word communicator);
void collective_opened(const void *caller, const char *name, word mode, const void *mpi_file, word communicator,
                       bool is_private);
void collective_closed(struct file *file);

struct file *collective_file(const void *mpi_file);
/* The file that HDF5 opened with this private communicator, or NULL. */
struct file *collective_file_waiting_on(word communicator);
