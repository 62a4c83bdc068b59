/* Follows the files that the ranks of a job open together through MPI-IO. All preserve errno. */
#pragma once
#include "core/open_files.h"

/*
 * Any integer or pointer argument, such as an MPI handle. Open MPI's handles are pointers. MPICH's are ints, which
 * leave the upper half undefined, so only the lower half is compared.
 */
typedef uintptr_t word;

/* Whether the access mode of MPI_File_open allows writing. */
bool collective_mode_writes(word mode);
/* MPI_Comm_dup has stored a communicator here. */
void collective_duplicated(const void *communicator);
/* Call before MPI_File_open. Whether only HDF5 has this communicator, so that any wait on it is HDF5's. */
bool collective_is_private(const void *caller, word communicator);
void collective_opened(const void *caller, const char *name, word mode, const void *mpi_file, word communicator,
                       bool is_private);
void collective_closed(struct file *file);

struct file *collective_file(const void *mpi_file);
/* The file that HDF5 opened with this private communicator, or NULL. */
struct file *collective_file_waiting_on(word communicator);
