"""Usage: zarr_stores.py OUT. Writes healthy Zarr stores with the libraries of this Python.

Every store in OUT/arrays is one array of shape (12, 10) in 3 x 2 chunks or shards.
"""

import json
import lzma
import sys
import warnings
import zipfile
from pathlib import Path

import numcodecs as nc
import numpy as np
import zarr

SHAPE, CHUNKS = (12, 10), (4, 6)
VALUES = (np.arange(120).reshape(SHAPE) % 17 + 1).astype("<i4")
WORDS = np.array([f"wörd {i}" * (i % 4 + 1) for i in range(120)], dtype=object).reshape(SHAPE)
RAGGED = np.empty(SHAPE, dtype=object)
for place in np.ndindex(SHAPE):
    RAGGED[place] = np.arange(place[1] + 1, dtype="<i2")
RECORD = np.dtype([("a", "<i2"), ("b", "<f8"), ("c", "S3")])


def v2_arrays():
    """Name to (values, filters, compressor, other settings)."""
    raw_lzma = [{"id": lzma.FILTER_DELTA, "dist": 4}, {"id": lzma.FILTER_LZMA2, "preset": 1}]
    compressors = {
        "plain": None,
        "zlib": nc.Zlib(),
        "gzip": nc.GZip(),
        "zstd": nc.Zstd(),
        "bz2": nc.BZ2(),
        "lz4": nc.LZ4(),
        "xz": nc.LZMA(),
        "lzma-alone": nc.LZMA(format=lzma.FORMAT_ALONE, preset=1),
        "lzma-raw": nc.LZMA(format=lzma.FORMAT_RAW, filters=raw_lzma),
        "lzma1-raw": nc.LZMA(format=lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA1}]),
    }
    arrays = {name: (VALUES, None, codec, {}) for name, codec in compressors.items()}
    for name in ("lz4", "lz4hc", "blosclz", "zstd", "zlib"):
        # Blosc stores fewer than 128 bytes as they are.
        arrays[f"blosc-{name}"] = (VALUES.astype("c16"), None, nc.Blosc(name), {})
    floats = VALUES.astype("<f8")
    filters = {
        "delta": (VALUES, [nc.Delta("<i4", "<i2")]),
        "scaled": (floats, [nc.FixedScaleOffset(1, 10, "<f8", "u1")]),
        "quantize": (floats, [nc.Quantize(2, "<f8", "<f4")]),
        "bitround": (floats, [nc.BitRound(5)]),
        "astype": (floats, [nc.AsType("<f4", "<f8")]),
        "packbits": (VALUES > 3, [nc.PackBits()]),
        "categorize": (VALUES.astype("U2"), [nc.Categorize(["1", "2"], "<U2")]),
        "shuffle": (VALUES, [nc.Shuffle(4)]),
        "base64": (VALUES, [nc.Base64()]),
        "crc32": (VALUES, [nc.CRC32()]),
        "adler32": (VALUES, [nc.Adler32()]),
        "fletcher32": (VALUES, [nc.Fletcher32()]),
        "lookup3": (VALUES, [nc.JenkinsLookup3()]),
        "checksum-then-shuffle": (VALUES, [nc.Fletcher32(), nc.Shuffle(4)]),
    }
    arrays |= {name: (data, chain, nc.Zstd(), {}) for name, (data, chain) in filters.items()}
    for kind in ("?", "i1", ">u2", "<f2", ">f8", "c8", "S5", ">U3", "M8[ns]", "m8[10ms]"):
        name = "type-" + np.dtype(kind).name.replace("[", "-").strip("]")
        arrays[name] = (VALUES.astype(kind), None, None, {})
    arrays["type-record"] = (VALUES.astype(RECORD), None, None, {})
    arrays["fortran"] = (VALUES, None, nc.Zlib(), {"order": "F"})
    return arrays


def with_zarr2(out):
    arrays = out / "arrays"

    def write(name, data, **settings):
        store = str(arrays / f"zarr2-{name}")
        zarr.array(data, store=store, chunks=CHUNKS, **settings)

    for name, (data, filters, compressor, more) in v2_arrays().items():
        write(name, data, filters=filters, compressor=compressor, **more)
    write("nested", VALUES, dimension_separator="/")
    write("strings", WORDS, object_codec=nc.VLenUTF8())
    write("strings-bitshuffled", WORDS, object_codec=nc.VLenUTF8(), compressor=nc.Blosc(shuffle=2))
    write("json", WORDS, object_codec=nc.JSON(), compressor=nc.Zlib())
    write("ragged", RAGGED, object_codec=nc.VLenArray("<i2"))
    write("bytes", np.vectorize(str.encode, "O")(WORDS), object_codec=nc.VLenBytes())
    nested = np.dtype([("inner", RECORD), ("grid", "<f4", (2, 3))])
    write("type-nested", np.ones(SHAPE, nested), compressor=None)
    zarr.array(WORDS, store=str(out / "pickled"), chunks=CHUNKS, object_codec=nc.Pickle())
    zarr.array(np.float64(3), store=str(out / "scalar-v2"))
    with zarr.ZipStore(str(out / "bzip2.zip"), mode="w", compression=zipfile.ZIP_BZIP2) as store:
        zarr.array(VALUES, store=store)
    with zarr.ZipStore(str(out / "rewritten.zip"), mode="w") as store:
        array = zarr.group(store).zeros("a", shape=SHAPE, chunks=CHUNKS)
        array[:] = 1
        array.resize(16, 10)
        array[:] = 2


def with_zarr3(out):
    from zarr import codecs as c

    zarr.config.set({"array.rectilinear_chunks": True})

    def write(name, data=VALUES, chunks=CHUNKS, dtype=None, **settings):
        store = out / "arrays" / f"zarr3-{name}"
        array = zarr.create_array(store, shape=SHAPE, chunks=chunks, dtype=dtype or data.dtype, **settings)
        array[:] = data

    write("zstd")
    write("zstd-checksum", compressors=c.ZstdCodec(checksum=True))
    write("plain", compressors=None)
    write("gzip", compressors=c.GzipCodec())
    write("blosc", VALUES.astype("c16"), compressors=c.BloscCodec(shuffle="bitshuffle"))
    write("crc32c", compressors=[c.ZstdCodec(), c.Crc32cCodec()])
    write("twice-compressed", compressors=[c.Crc32cCodec(), c.GzipCodec(), c.ZstdCodec()])
    write("transposed", filters=[c.TransposeCodec(order=(1, 0))])
    write("dotted", chunk_key_encoding={"name": "default", "separator": "."})
    write("v2-keys", chunk_key_encoding={"name": "v2", "separator": "."})
    write("v2-keys-nested", chunk_key_encoding={"name": "v2", "separator": "/"})
    write("rectilinear", chunks=[[2, 5, 5], [7, 3]])
    write("strings", WORDS, dtype=str)
    write("sharded", chunks=(2, 3), shards=CHUNKS)
    write("sharded-plain", chunks=(2, 3), shards=CHUNKS, compressors=None)
    write("sharded-strings", WORDS, dtype=str, chunks=(2, 3), shards=CHUNKS)
    write("sharded-start", chunks=(2, 3), shards={"shape": CHUNKS, "index_location": "start"})
    gzipped = c.ShardingCodec(chunk_shape=(1, 3), codecs=[c.BytesCodec(), c.GzipCodec()])
    twice = c.ShardingCodec(chunk_shape=(2, 3), codecs=[gzipped])
    write("sharded-twice", serializer=twice, compressors=None)
    write("sharded-compressed", serializer=gzipped, compressors=c.ZstdCodec())
    n = c.numcodecs
    write("delta", filters=[n.Delta(dtype="int32", astype="int16")], compressors=n.LZ4())
    write("packbits", VALUES > 3, filters=[n.PackBits()], compressors=[n.BZ2(), n.Adler32()])
    for kind in ("?", "u8", "f2", "c8", "S5", "U3", "V4", "M8[s]", RECORD):
        data = VALUES.view(kind) if kind == "V4" else VALUES.astype(kind)
        write(f"type-{data.dtype.name.split('[')[0]}", data, compressors=None)
    write("as-v2", zarr_format=2)
    sparse = np.array([1, 1, 0, 0, 1, 1, 1, 1, 1, 1])
    zarr.create_array(out / "sparse-shards", data=sparse, chunks=(2,), shards=(8,))
    zarr.create_array(out / "scalar-v3", data=np.array(3.0))
    with zarr.storage.ZipStore(out / "store.zip", mode="w") as store:
        zarr.create_array(store, name="a", data=VALUES, chunks=(2, 3), shards=CHUNKS)


def with_tensorstore(out):
    import tensorstore as ts

    def write(name, driver, metadata):
        path = out / "arrays" / f"tensorstore-{name}"
        spec = {"driver": driver, "kvstore": f"file://{path}", "metadata": metadata}
        array = ts.open(spec, create=True, dtype="int32", shape=SHAPE).result()
        array.write(VALUES).result()

    grid = {"name": "regular", "configuration": {"chunk_shape": CHUNKS}}
    shards = {"chunk_shape": [3, 2], "codecs": ["bytes", "gzip"]}
    transposed = [
        {"name": "transpose", "configuration": {"order": [1, 0]}},
        {"name": "sharding_indexed", "configuration": shards},
    ]
    write("v2", "zarr", {"chunks": CHUNKS})
    write("zstd", "zarr3", {"chunk_grid": grid, "codecs": ["bytes", "zstd"]})
    write("transposed-shards", "zarr3", {"chunk_grid": grid, "codecs": transposed})


def with_xarray(out):
    import xarray as xr

    data = xr.Dataset(
        {"temperature": (("time", "x"), VALUES.astype("f4"), {"range": [np.nan, 1.0]})},
        coords={"time": np.arange(1, 13), "x": np.arange(1, 11)},
        attrs={"title": "tést"},
    )
    encoding = {"temperature": {"chunks": CHUNKS}, "time": {"chunks": (4,)}}
    for version in (2, 3):
        store = out / f"dataset-v{version}"
        data.to_zarr(store, zarr_format=version, encoding=encoding, consolidated=True)
        tree = xr.DataTree.from_dict({"/a": data, "/a/b": data, "/c": data.isel(x=[0])})
        tree.to_zarr(out / f"tree-v{version}", zarr_format=version, consolidated=True)

        stale = out / f"stale-v{version}"
        data.to_zarr(stale, zarr_format=version, consolidated=True)
        for name in ("time", "temperature"):
            array = zarr.open_array(stale / name, mode="a")
            array.append(array[:4])

        uneven = out / f"uneven-v{version}"
        data.to_zarr(uneven, zarr_format=version, consolidated=False)
        zarr.open_array(uneven / "time", mode="a").append(np.arange(13, 17))

    pyramid = zarr.open_group(out / "pyramid")
    for level in (0, 1):
        step = level + 1
        pyramid.create_array(str(level), data=VALUES[::step, ::step], dimension_names=["y", "x"])


def shape_of_chunks(store):
    """Per dimension, the edges of the stored chunks: for a sharded array, of its shards."""
    if (store / ".zarray").exists():
        edges = CHUNKS
    else:
        grid = json.loads((store / "zarr.json").read_text())["chunk_grid"]
        edges = [[2, 5, 5], [7, 3]] if grid["name"] == "rectilinear" else CHUNKS
    return [e if isinstance(e, list) else [e] * -(-SHAPE[i] // e) for i, e in enumerate(edges)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    writers = [with_zarr3, with_tensorstore, with_xarray]
    for writer in [with_zarr2] if zarr.__version__.startswith("2") else writers:
        writer(Path(sys.argv[1]))
