"""Usage: damage_stores.py OUT SEED COUNT TARGET...

Damages copies of Zarr arrays and NetCDF-3 files, and prints a line of JSON for each with what the
reference library makes of it.
"""

import itertools
import json
import os
import random
import re
import resource
import shutil
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import zarr
from zarr_stores import shape_of_chunks

METADATA = (".zarray", "zarr.json")


def damage(file, how, rng, within=None):
    data = bytearray(file.read_bytes())
    at = rng.randrange(within or len(data))
    if how == "cut":
        del data[at:]
    elif how == "emptied":
        data.clear()
    elif how == "flipped":
        data[at] ^= 1 << rng.randrange(8)
    else:
        stop = min(len(data), at + rng.choice([1, 4, 16, 4096]))
        data[at:stop] = bytes(stop - at)
    file.write_bytes(data)


def isolated(read):
    """What `read` returns, or None if it raises, crashes or hangs."""
    readable, writable = os.pipe()
    if os.fork() == 0:
        try:
            signal.alarm(20)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
            os.write(writable, json.dumps(read()).encode())
        finally:
            os._exit(0)
    os.close(writable)
    with os.fdopen(readable) as pipe:
        answer = pipe.read()
    os.wait()
    return json.loads(answer) if answer else None


def unreadable_chunks(store, edges):
    array = zarr.open_array(str(store), mode="r")
    bounds = [[0, *itertools.accumulate(axis)] for axis in edges]
    bad = []
    for position in np.ndindex(*map(len, edges)):
        try:
            array[tuple(slice(*bounds[d][i : i + 2]) for d, i in enumerate(position))]
        except Exception:
            bad.append(position)
    return bad


def zarr_case(original, copy, how, rng):
    shutil.copytree(original, copy)
    files = sorted(path for path in copy.rglob("*") if path.is_file())
    chunks = [path for path in files if re.fullmatch(r"[c.\d]+", path.name)]
    if rng.random() < 0.3:
        damage(next(path for path in files if path.name in METADATA), how, rng)
        read = isolated(lambda: zarr.open_array(str(copy), mode="r")[...].size)
        return {"readable": read is not None}
    victims = rng.sample(chunks, rng.randint(1, 3))
    for victim in victims:
        damage(victim, how, rng)
    touched = [list(map(int, re.findall(r"\d+", str(v.relative_to(copy))))) for v in victims]
    bad = isolated(lambda: unreadable_chunks(copy, shape_of_chunks(original)))
    if bad and zarr.__version__.startswith("2"):
        # Its numcodecs refuses a zstd frame that leaves out its size, which a frame may do.
        sizeless = b"\x28\xb5\x2f\xfd\x00"
        for victim, position in zip(victims, touched):
            before = (original / victim.relative_to(copy)).read_bytes()
            if victim.read_bytes() == sizeless + before[5:] and before[4] == 0x20:
                bad.remove(position)
    return {"readable": bad == [], "touched": touched, "unreadable": bad}


def netcdf_values(path):
    import netCDF4

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        for holder in (file, *file.variables.values()):
            for name in holder.ncattrs():
                holder.getncattr(name)
        return {name: v[...].tobytes()[:4096].hex() for name, v in file.variables.items()}


def netcdf_case(original, copy, how, rng):
    shutil.copy(original, copy)
    damage(copy, how, rng, within=min(400, copy.stat().st_size) if rng.random() < 0.5 else None)
    after = isolated(lambda: netcdf_values(copy))
    case = {"readable": after is not None}
    if how == "cut" and after:
        # The library reads a cut file without complaint, so its values have to tell.
        before = netcdf_values(original)
        case["lost"] = [name for name in before if before[name] != after.get(name)]
    return case


def main(out, seed, count, *targets):
    warnings.simplefilter("ignore")
    if zarr.__version__.startswith("3"):
        import netCDF4  # noqa: F401  (once here, and not in every child)

        zarr.config.set({"array.rectilinear_chunks": True})
    for number in range(int(count)):
        rng = random.Random(f"{seed}/{number}")
        original = Path(rng.choice(sorted(targets)))
        how = rng.choice(["cut", "zeroed", "zeroed", "flipped", "flipped", "flipped", "emptied"])
        copy = Path(out) / f"{number}-{how}-{original.name}"
        case = (zarr_case if original.is_dir() else netcdf_case)(original, copy, how, rng)
        print(json.dumps({"path": str(copy), "how": how, **case}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
