"""Writes realistic fields in pairs: one healthy, and one with a planted gap.

Usage: FOLDER SEED COUNT. Prints a JSON line for each target, with the gap's region if it has one.
"""

import json
import sys
import warnings

import h5py
import netCDF4
import numpy as np
import zarr
from zarr import codecs

warnings.simplefilter("ignore")
DIMENSIONS = ("time", "y", "x")
UNITS = "days since 2030-01-01"
FORMATS = ["netcdf3", "netcdf4", "hdf5", "zarr2", "zarr3", "shards"]
DENSE = ["kelvin", "wind", "ocean", "accumulation", "counts"]
SPARSE = ["showers", "daylight", "zero", "labels", "ice", "snow", "smoothed", "floes"]
FAULTS = ["unwritten", "zeros", "nan", "tile", "stops", "nothing"]


def field(rng, kind, shape):
    t, y, x = np.ogrid[: shape[0], : shape[1], : shape[2]]
    noise = rng.normal(size=shape)
    coast = x + 3 * np.sin(y / 3) < shape[2] * rng.uniform(0.3, 0.6)
    if kind == "labels":
        labels = np.zeros(shape, "i4")
        for label in range(1, 5):
            a, b, c = (rng.integers(n) for n in shape)
            labels[(t - a) ** 2 + (y - b) ** 2 + (x - c) ** 2 < 30] = label
        return labels
    if kind == "counts":
        return rng.poisson(900, shape).astype("i2")
    wet = rng.random((shape[0], 1, 1)) < 0.6
    values = {
        "kelvin": 285 + 10 * np.cos(y / 9) + noise,
        "wind": 5 * np.sin(x / 7 + t) + noise,
        "ocean": np.where(coast, np.nan, 12 + 4 * noise),
        "accumulation": np.cumsum(np.abs(noise) * (t > 0), axis=0),
        "showers": np.maximum(noise - rng.uniform(0.5, 2.5), 0) * wet,
        "daylight": np.maximum(np.sin(t * np.pi / 3 - 0.5), 0) * (600 + 20 * noise),
        "zero": np.zeros(shape),
        "snow": np.maximum(np.cos(2 * np.pi * t / shape[0]) + 0.5, 0) * (40 + 4 * noise),
        "smoothed": np.where((t < 2) | (t >= shape[0] - 2), np.nan, 285 + noise),
        "floes": np.where(coast, np.nan, np.clip(np.cos(t / 2) + 0.7 - 2 * y / shape[1] + noise / 20, 0, 1)),
        "ice": np.where(y + noise < shape[1] * (0.5 + 0.4 * np.sin(t)), 1 + noise**2, np.nan),
    }[kind]
    return values.astype(rng.choice(["f4", "f8"]))


def netcdf(rng, path, form, arrays, chunks):
    with netCDF4.Dataset(path, "w", format=form) as file:
        shape = arrays["other"].shape
        for name, length in zip(DIMENSIONS, shape, strict=True):
            file.createDimension(name, None if name == "time" and rng.random() < 0.6 else length)
        time = file.createVariable("time", "f8", ("time",))
        time.units, time.calendar = UNITS, "360_day"
        time[:] = 30 * np.arange(shape[0]) + 15
        options = {}
        if form == "NETCDF4" and rng.random() < 0.8:
            options = {"chunksizes": chunks, "zlib": rng.random() < 0.7}
        for name, values in arrays.items():
            yield name, file.createVariable(name, values.dtype, DIMENSIONS, **options)


def hdf5(rng, path, arrays, chunks):
    options = [
        {},
        {"chunks": chunks},
        {"chunks": chunks, "compression": "gzip", "shuffle": True},
        {"chunks": chunks, "compression": "lzf", "fletcher32": True},
    ][rng.integers(4)]
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            dtype = values.dtype.newbyteorder(rng.choice(["<", ">"]))
            yield name, file.create_dataset(name, values.shape, dtype, **options)


def store(rng, path, form, arrays, chunks):
    group = zarr.open_group(path, mode="w", zarr_format=2 if form == "zarr2" else 3)
    shuffle = int(rng.integers(3))

    def create(name, values, names, attributes, **options):
        if form == "zarr2":
            attributes["_ARRAY_DIMENSIONS"] = names
        else:
            options["dimension_names"] = names
        return group.create_array(name, shape=values.shape, dtype=values.dtype, attributes=attributes, **options)

    times = 30 * np.arange(len(arrays["other"])) + 15
    create("time", times, ["time"], {"units": UNITS, "calendar": "360_day"})[:] = times
    options = {"chunks": chunks}
    if form == "zarr2":
        blosc = {"id": "blosc", "cname": "lz4", "shuffle": shuffle, "blocksize": 2048}
        options["compressors"] = [None, blosc, blosc, {"id": "zlib"}][rng.integers(4)]
        options["order"] = str(rng.choice(["C", "F"]))
    else:
        blosc = codecs.BloscCodec(shuffle=["noshuffle", "shuffle", "bitshuffle"][shuffle])
        options["compressors"] = [None, blosc, codecs.ZstdCodec()][rng.integers(3)]
        if rng.random() < 0.3:
            options["filters"] = [codecs.TransposeCodec(order=(1, 2, 0))]
    if form == "shards":
        options["shards"] = tuple(2 * edge for edge in chunks)
    for name, values in arrays.items():
        fill = np.nan if values.dtype.kind == "f" and rng.random() < 0.7 else 0
        options["config"] = {"write_empty_chunks": not values.any()}
        yield name, create(name, values, list(DIMENSIONS), {}, fill_value=fill, **options)


def write(seed, path, form, arrays, chunks, fault=None, box=None):
    """The fault is in the array "v"."""
    rng = np.random.default_rng(seed)
    if form.startswith("netcdf"):
        variables = netcdf(rng, path, "NETCDF4" if form == "netcdf4" else "NETCDF3_64BIT", arrays, chunks)
    elif form == "hdf5":
        variables = hdf5(rng, path, arrays, chunks)
    else:
        variables = store(rng, path, form, arrays, chunks)
    for name, variable in variables:
        values = arrays[name].copy()
        if name != "v" or fault is None:
            variable[:] = values
        elif fault in ("zeros", "nan"):
            values[box[0][0] : box[0][1]] = np.nan if fault == "nan" else 0
            variable[:] = np.where(np.isnan(arrays[name]), arrays[name], values)
        else:
            for part in around(box, values.shape):
                variable[part] = values[part]


def around(box, shape):
    """Slices that cover all but a box."""
    inside = []
    for (start, stop), length in zip(box, shape, strict=True):
        for part in (slice(0, start), slice(stop, length)):
            if part.start < part.stop:
                yield (*inside, part)
        inside.append(slice(start, stop))


def plant(rng, fault, shape, chunks):
    first = int(rng.integers(2, shape[0] - 4))
    box = [[first, first + int(rng.integers(1, 4))], [0, shape[1]], [0, shape[2]]]
    if fault == "stops":
        box[0][1] = shape[0]
    elif fault == "nothing":
        box[0] = [0, shape[0]]
    elif fault == "tile":
        box[1:] = [[0, chunks[1]], [chunks[2], min(shape[2], 2 * chunks[2])]]
    return box


def main(folder, seed, count):
    for case in range(count):
        rng = np.random.default_rng([seed, case])
        form = FORMATS[case % len(FORMATS)]
        fault = FAULTS[case // len(FORMATS) % len(FAULTS)]
        shape = tuple(int(rng.integers(low, 2 * low)) for low in (12, 24, 24))
        tiled = fault == "tile" or rng.random() < 0.4
        chunks = (
            int(rng.choice([1, 4, 5, shape[0]])),
            *(n // 2 + int(rng.integers(2)) if tiled else n for n in shape[1:]),
        )
        if fault == "tile" and form == "netcdf3":
            fault = "unwritten"  # The format has no tiles.
        kind = str(rng.choice(DENSE[:-1] if fault == "nan" else DENSE))
        beside = str(rng.choice(SPARSE))
        arrays = {
            "other": field(rng, "kelvin", shape),
            "v": field(rng, kind, shape),
            "w": field(rng, beside, shape),
        }
        box = plant(rng, fault, shape, chunks)
        for planted in (None, fault):
            path = f"{folder}/{case}-{form}-{kind}-{beside}-{planted or 'healthy'}"
            write([seed, case], path, form, arrays, chunks, planted, box)
            print(json.dumps({"path": path, "region": box if planted else None}))


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
