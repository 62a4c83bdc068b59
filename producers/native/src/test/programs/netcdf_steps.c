/* A compressed NetCDF-4 writer in C, which guarded_jobs.py loads and calls step by step. */
#include <netcdf.h>
#include <stdlib.h>

#define CHECK(call) ((call) == NC_NOERR ? (void)0 : abort())

static int file, variables[2];

void begin(const char *path, size_t columns)
{
    int dimensions[2];
    CHECK(nc_create(path, NC_NETCDF4, &file));
    CHECK(nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    CHECK(nc_def_dim(file, "x", columns, &dimensions[1]));
    for (int i = 0; i < 2; i++) {
        CHECK(nc_def_var(file, i ? "d2" : "d1", NC_DOUBLE, 2, dimensions, &variables[i]));
        CHECK(nc_def_var_chunking(file, variables[i], NC_CHUNKED, (size_t[]){10, columns}));
        CHECK(nc_def_var_deflate(file, variables[i], 1, 1, 1));
        CHECK(nc_set_var_chunk_cache(file, variables[i], 2048, 7, 0.75f));
    }
    CHECK(nc_enddef(file));
}

void put(int variable, size_t start, size_t rows, size_t columns, const double *values)
{
    CHECK(nc_put_vara_double(file, variables[variable], (size_t[]){start, 0}, (size_t[]){rows, columns}, values));
}

void end(void)
{
    CHECK(nc_close(file));
}
