"""Inspects store objects of zarr 2 and 3."""

import os
import re
from collections import OrderedDict, defaultdict
from typing import Any

MEMORY_STORES = ("MemoryStore", "DictStore", "GpuMemoryStore", "ManagedMemoryStore", "_ManagedStoreDict")
# The attributes in which a wrapper keeps the store or mapping that it writes to.
INNER_STORE_ATTRIBUTES = ("_store", "_mutable_mapping", "_store_dict")
MAX_LAYERS = 16


def local_file(store: Any, key: str) -> bytes:
    """Return the file of a key, or empty bytes if the store is not a local folder."""
    try:
        while hasattr(store, "_store"):
            store = store._store
        if hasattr(store, "fs") and "file" not in getattr(store.fs, "sync_fs", store.fs).protocol:
            return b""
        root = getattr(store, "root", None) or getattr(store, "path", None) or store.store.prefix
        return os.fsencode(os.path.join(root, key))
    except Exception:
        return b""


def attributes(store: Any) -> "dict[str, Any]":
    """Return an object's own attributes, without running any of its properties."""
    return getattr(store, "__dict__", {})


def is_zarr_class(store: Any) -> bool:
    return type(store).__module__.startswith("zarr.")


def layers(store: Any) -> "list[Any]":
    """Return a store and all that it wraps, outermost first."""
    found = []
    while store is not None and len(found) < MAX_LAYERS:
        found.append(store)
        own = attributes(store)
        store = next((own[name] for name in INNER_STORE_ATTRIBUTES if name in own), None)
    return found


def is_memory(layer: Any) -> bool:
    """Return whether this is certain to be an in-memory store. A subclass may send its data anywhere."""
    kind = type(layer)
    return kind in (dict, OrderedDict, defaultdict) or (is_zarr_class(layer) and kind.__name__ in MEMORY_STORES)


def stays_in_memory(store: Any) -> bool:
    *wrappers, last = layers(store)
    return is_memory(last) and all(map(is_zarr_class, wrappers))


def zip_descriptor(store: Any) -> int:
    """Return the descriptor of the zip file that a ZipStore has open, or -1."""
    own = attributes(layers(store)[-1])
    try:
        return (own.get("_zf") or own["zf"]).fp.fileno()
    except (KeyError, AttributeError, OSError, ValueError):
        return -1


def without_credentials(location: str) -> str:
    """Remove the user, password and query from a URL or path. Return an empty string if in doubt."""
    scheme, user, rest = re.match(r"(?s)([\w+.-]+://|)(.*@|)([^?#;]*)", location).groups()
    return "" if re.search("[?#;]", user) else scheme + rest


def name_of(store: Any) -> str:
    """Return the class that holds the data, and its location. The store's own repr may contain a secret."""
    named = next(layer for layer in reversed(layers(store)) if not is_memory(layer))
    own = attributes(named)
    path = own.get("path") or own.get("root")
    is_location = isinstance(path, str) and ("fs" in own or is_zarr_class(named))
    location = without_credentials(path) if is_location else ""
    protocol = getattr(getattr(own.get("fs"), "sync_fs", own.get("fs")), "protocol", None)
    if protocol and "://" not in location:
        location = f"{protocol if isinstance(protocol, str) else protocol[0]}://{location}"
    return type(named).__name__ + (f" at {location}" if location else "")
