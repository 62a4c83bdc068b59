"""Writes one target for each kind of blank, whether lost or meant. Usage: FOLDER.

Prints a line for each: its name, and the steps of each gap that it has, as START:STOP.
"""

import os
import sys
import warnings

import h5py
import hdf5plugin
import netCDF4
import numcodecs
import numpy as np
import zarr

warnings.simplefilter("ignore")
os.chdir(sys.argv[1])
rng = np.random.default_rng(0)
SHAPE = (24, 32, 48)
STEP = (1, *SHAPE[1:])
T, Y, X = np.ogrid[: SHAPE[0], : SHAPE[1], : SHAPE[2]]
LAND = np.broadcast_to(X + 3 * np.sin(Y / 3) < 27, SHAPE)
RECORD = np.dtype([("t", "f8"), ("e", "f4")])


def kelvin(*blanks, value=0):
    values = (280 + rng.normal(size=SHAPE)).astype("f4")
    for steps in blanks:
        values[steps] = value
    return values


def masked(values):
    return np.where(LAND, np.nan, values).astype("f4")


def netcdf(name, values, gaps="", axis="time", variable="v", fill=np.nan):
    with netCDF4.Dataset(name + ".nc", "w") as file:
        for dimension, length in zip((axis, "y", "x"), SHAPE, strict=True):
            file.createDimension(dimension, length)
        for key, data in ((variable, values), ("other", kelvin())):
            array = file.createVariable(key, "f4", (axis, "y", "x"), zlib=True, chunksizes=STEP, fill_value=fill)
            array[:] = data
    print(name + ".nc", gaps)


def hdf5(name, values, gaps="", written=np.s_[:], **options):
    with h5py.File(name + ".h5", "w") as file:
        file.create_dataset("v", values.shape, values.dtype, **options)[written] = values[written]
    print(name + ".h5", gaps)


def store(name, values, gaps="", written=np.s_[:], chunks=STEP, **options):
    if options.get("zarr_format") != 2:
        options["dimension_names"] = ["time", "y", "x"][: values.ndim]
    array = zarr.create_array(name + ".zarr", shape=values.shape, dtype=values.dtype, chunks=chunks, **options)
    array[written] = values[written]
    print(name + ".zarr", gaps)


# Codecs that hide the values.
hdf5("zfp-stops", kelvin(), "4:24", np.s_[:4], chunks=STEP, **hdf5plugin.Zfp(accuracy=0.01))
hdf5("zfp-whole", kelvin(), chunks=STEP, **hdf5plugin.Zfp(accuracy=0.01))
hdf5("scaleoffset-stops", kelvin().astype("i2"), "20:24", np.s_[:20], chunks=STEP, scaleoffset=0)
DELTA = {"zarr_format": 2, "filters": [numcodecs.Delta("i4")]}
store("delta-hole", kelvin(np.s_[5:7]).astype("i4"), "5:7", **DELTA)
store("delta-labels", ((T - 6) ** 2 + (Y - 8) ** 2 + X**2 < 60).astype("i4"), chunks=(1, 16, 16), **DELTA)

# Complex numbers and records.
hdf5("complex-stops", kelvin() * 1j, "15:24", np.s_[:15], chunks=STEP)
hdf5("complex-zeros", kelvin(np.s_[3:5]).astype("c16"), "3:5", chunks=(4, 16, 48), shuffle=True, compression="gzip")
hdf5("complex-whole", kelvin().astype("c16") * 1j)
store("complex-stops", kelvin().astype("c16"), "15:24", np.s_[:15])
store("complex-nan", kelvin().astype("c8"), "15:24", np.s_[:15], zarr_format=2, fill_value=complex(np.nan, np.nan))
table = np.zeros(5000, RECORD)
table["e"] = rng.normal(size=5000)
hdf5("table-stops", table, "3200:5000", np.s_[:3200], chunks=(500,))
hdf5("table-allocated", table, "3200:5000", np.s_[:3200])
store("table-stops", table, "3000:5000", np.s_[:3000], chunks=(500,), zarr_format=2)
hdf5("table-as-buffer", table, written=np.s_[:9])
table[:3] = table[-3:] = 0
hdf5("table-whole", table, chunks=(500,))

# Zeros under a mask.
netcdf("masked-zeros", masked(kelvin(np.s_[9:12])), "9:12")
netcdf("masked-current", masked(kelvin(9, value=280) - 280), "9:10")
store("masked-tiles", masked(kelvin(np.s_[12:])), "12:24", chunks=(5, 8, 8), fill_value=np.nan)
BITS = zarr.codecs.BloscCodec(shuffle="bitshuffle")
store("masked-bitshuffle", masked(kelvin(9)), "9:10", chunks=(4, 32, 48), compressors=BITS)
netcdf("masked-showers", masked(np.maximum(kelvin(7) - 279.3, 0)))
store("masked-ice", masked(np.clip(np.cos(T / 4) + 0.8 - Y / 16, 0, 1)), chunks=(1, 16, 16), fill_value=np.nan)
netcdf("masked-plume", masked(np.maximum(9 * T**2 + 1 - (Y - 11) ** 2 - (X - 40) ** 2, 0)))

# Blanks that are meant, and losses that resemble them.
netcdf("nights", kelvin(np.s_[:2], np.s_[6:10], np.s_[14:18], np.s_[22:]))
netcdf("every-fourth", kelvin(np.s_[7::4]), "7:8 11:12 15:16 19:20 23:24")
netcdf("one-day", kelvin(np.s_[:6], np.s_[19:]))
netcdf("summer", kelvin() * np.maximum(np.cos(T * np.pi / 12) + 0.6, 0))
netcdf("melts-away", kelvin() * np.maximum(17.5 - T, 0))
netcdf("decays-and-stops", kelvin(np.s_[18:]) * np.exp(-T / 9), "18:24")
netcdf("snow", kelvin(np.s_[6:9]), variable="SWE")
netcdf("snow-stops", kelvin(np.s_[20:]), "20:24", variable="SWE")
netcdf("snow-temperature", kelvin(np.s_[6:9]), "6:9", variable="snow_temperature")
netcdf("starts-at-rest", kelvin(0))
netcdf("starts-at-rest-and-stops", kelvin(0, np.s_[20:]), "20:24")
hdf5("padding-row", kelvin(0).reshape(24, -1))
netcdf("difference", kelvin(0, value=np.nan))
netcdf("centred-mean", kelvin(np.s_[:2], np.s_[22:], value=np.nan))
store("centred-mean", kelvin(np.s_[:2], np.s_[22:], value=np.nan), fill_value=np.nan)
netcdf("mean-stops", kelvin(np.s_[:2], np.s_[19:], value=np.nan), "19:24")
netcdf("start-unwritten", kelvin(np.s_[:2], value=-999), "0:2", fill=-999)
store("start-lost", kelvin(), "0:2", np.s_[2:], fill_value=np.nan)
netcdf("sea-floor", kelvin(np.s_[20:], value=np.nan), axis="depth")
netcdf("level-lost", kelvin(9, value=np.nan), "9:10", axis="depth")
netcdf("members-stop", kelvin(np.s_[20:], value=np.nan), "20:24", axis="member")
netcdf("not-yet-adjusted", kelvin(np.s_[:], value=np.nan), variable="other_ADJUSTED")
netcdf("empty-maximum", kelvin(np.s_[:], value=np.nan), "0:24", variable="other_max")
