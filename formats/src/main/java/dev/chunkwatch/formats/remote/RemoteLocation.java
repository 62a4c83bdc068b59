package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A key of a bucket or a web server. */
final class RemoteLocation implements Location {
  private final ObjectStore store;
  private final String key;
  private final @Nullable RemoteLocation parent;

  /** A search, the check and a salvage each ask for it, and a folder holds its listing. */
  private SoftReference<StorageEntry> found = new SoftReference<>(null);

  RemoteLocation(ObjectStore store, String key) {
    this(store, key.replaceFirst("/+$", ""), null);
  }

  private RemoteLocation(ObjectStore store, String key, @Nullable RemoteLocation parent) {
    this.store = store;
    this.key = key;
    this.parent = parent;
  }

  @Override
  public synchronized StorageEntry entry() throws IOException {
    StorageEntry entry = found.get();
    if (entry == null) {
      entry =
          parent != null && parent.entry() instanceof StorageEntry.Folder folder
              ? folder.requireChild(name())
              : store.entry(key);
      found = new SoftReference<>(entry);
    }
    return entry;
  }

  @Override
  public Location child(String name) {
    return new RemoteLocation(store, StorageEntry.key(key, name), name.contains("/") ? null : this);
  }

  /** A name is only ever a key of the same bucket or server, whatever it looks like. */
  @Override
  public List<Location> resolveReference(String name) {
    String folder = key.substring(0, key.lastIndexOf('/') + 1);
    String relative = name.startsWith("/") ? name.substring(name.lastIndexOf('/') + 1) : name;
    Deque<String> parts = new ArrayDeque<>();
    for (String part : (folder + relative).split("/", -1)) {
      if (part.equals("..")) {
        parts.pollLast();
      } else if (!part.isEmpty() && !part.equals(".")) {
        parts.add(part);
      }
    }
    return List.of(new RemoteLocation(store, String.join("/", parts)));
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  @Override
  public String version() {
    try {
      return object().isPresent() ? RemoteObject.find(store, key).version() : "";
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public Optional<Instant> modified() {
    return object().flatMap(RemoteObject::modified);
  }

  private Optional<RemoteObject> object() {
    try {
      return entry() instanceof StorageEntry.File file
          ? Optional.of((RemoteObject) file.opener())
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof RemoteLocation that && toString().equals(that.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  @Override
  public String toString() {
    return store.address(key);
  }
}
