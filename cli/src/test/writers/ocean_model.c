/*
 * A model that writes compressed NetCDF-4 and never calls nc_sync. It prints each step that it has finished.
 * With a number, it adds that many steps to the existing file. With none, it creates the file and runs until stopped.
 */
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEPTHS = 20, STATIONS = 50, STEP_MICROS = 100000 };

static const char PATH[] = "ocean.nc";
static const char *const FIELDS[] = {"salinity", "oxygen"};

static void check(int status)
{
    if (status != NC_NOERR) {
        fprintf(stderr, "%s: %s\n", PATH, nc_strerror(status));
        exit(1);
    }
}

static int variable(int file, const char *name)
{
    int id;
    check(nc_inq_varid(file, name, &id));
    return id;
}

static int create(void)
{
    static const char *const names[] = {"time", "depth", "station"};
    static const size_t lengths[] = {NC_UNLIMITED, DEPTHS, STATIONS};
    static const char units[] = "hours since 2020-01-01";
    int file, id, dimensions[3], positions[STATIONS];
    check(nc_create(PATH, NC_NETCDF4, &file));
    for (int i = 0; i < 3; i++) {
        check(nc_def_dim(file, names[i], lengths[i], &dimensions[i]));
        check(nc_def_var(file, names[i], NC_INT, 1, &dimensions[i], &id));
    }
    check(nc_put_att_text(file, variable(file, "time"), "units", strlen(units), units));
    for (int i = 0; i < 2; i++) {
        check(nc_def_var(file, FIELDS[i], NC_INT, 3, dimensions, &id));
        check(nc_def_var_deflate(file, id, 1, 1, 2));
    }
    check(nc_enddef(file));
    for (int i = 0; i < STATIONS; i++)
        positions[i] = 10 * i;
    check(nc_put_var_int(file, variable(file, "depth"), positions));
    check(nc_put_var_int(file, variable(file, "station"), positions));
    return file;
}

static void write_step(int file, size_t step)
{
    size_t start[] = {step, 0, 0}, count[] = {1, DEPTHS, STATIONS};
    int hour = (int)step, values[DEPTHS * STATIONS];
    check(nc_put_vara_int(file, variable(file, "time"), start, count, &hour));
    for (int field = 0; field < 2; field++) {
        for (int i = 0; i < DEPTHS * STATIONS; i++)
            values[i] = hour * DEPTHS * STATIONS + i + field;
        check(nc_put_vara_int(file, variable(file, FIELDS[field]), start, count, values));
    }
}

int main(int count, char **arguments)
{
    int file, time;
    size_t step = 0, end = (size_t)-1;
    if (count > 1) {
        check(nc_open(PATH, NC_WRITE, &file));
        check(nc_inq_dimid(file, "time", &time));
        check(nc_inq_dimlen(file, time, &step));
        end = step + (size_t)atoi(arguments[1]);
    } else {
        file = create();
    }
    for (; step < end; step++) {
        write_step(file, step);
        printf("step %zu\n", step);
        fflush(stdout);
        usleep(STEP_MICROS);
    }
    check(nc_close(file));
    return 0;
}
