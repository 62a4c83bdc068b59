#include "name_kinds.h"

#include <string.h>

#include "common/text.h"
#include "zarr_keys.h"

static const char ORDINARY_SUFFIXES[] =
    ".txt.log.csv.tsv.json.yaml.yml.toml.xml.html.css.js.md.rst.tex.pdf.png.jpg.jpeg.gif.svg"
    ".c.h.cc.cpp.hpp.cu.f.f90.F.F90.mod.s.o.a.so.d.cmake.py.pyc.pyi.sh.pl.R.jl.java.class.rs.go";
static const char ARRAY_SUFFIXES[] = ".h5.hdf.hdf5.he5.h5ad.nc.nc3.nc4.cdf.nwb.nxs.mat.loom.zip.zarr";

/* `suffix` starts at its dot, and ends at the next or with the name. */
static bool is_listed(const char *suffix, const char *list)
{
    size_t length = 1 + strcspn(suffix + 1, ".");
    for (; list; list = strchr(list + 1, '.'))
        if (strncmp(list, suffix, length) == 0 && (list[length] == '.' || !list[length]))
            return true;
    return false;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

uint64_t name_kind(const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (suffix && is_listed(suffix, ORDINARY_SUFFIXES))
        return hash_string(suffix);
    uint64_t shape = 0;
    for (; *name; name++)
        if (!is_digit(*name) || !is_digit(name[1]))
            shape = shape * 257 + (is_digit(*name) ? '0' : (unsigned char)*name);
    return hash_bytes(&shape, sizeof shape);
}

bool name_suggests_arrays(const char *name)
{
    for (const char *suffix = strchr(name, '.'); suffix; suffix = strchr(suffix + 1, '.'))
        if (is_listed(suffix, ARRAY_SUFFIXES))
            return true;
    return is_key_name(name);
}
