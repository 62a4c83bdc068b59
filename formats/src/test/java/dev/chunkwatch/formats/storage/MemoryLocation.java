package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A key in a storage that is a map of keys to bytes, as a bucket is. */
public record MemoryLocation(Map<String, byte[]> files, String key) implements Location {
  @Override
  public StorageEntry entry() throws IOException {
    return new MemoryFolder(files, "").requireChild(key);
  }

  @Override
  public List<Location> resolveReference(String name) {
    return List.of(new MemoryLocation(files, key.substring(0, key.lastIndexOf('/') + 1) + name));
  }

  @Override
  public String version() {
    return "";
  }

  @Override
  public String toString() {
    return "memory://" + key;
  }

  private record MemoryFolder(Map<String, byte[]> files, String identity)
      implements StorageEntry.Folder {
    @Override
    public void list(Consumer<String> names) {
      files.keySet().stream()
          .filter(key -> key.startsWith(identity))
          .map(key -> key.substring(identity.length()).replaceFirst("/.*", ""))
          .distinct()
          .forEach(names);
    }

    @Override
    public StorageEntry child(String name) {
      byte[] file = files.get(identity + name);
      if (file != null) {
        return new StorageEntry.File(file.length, () -> new MemorySource(file));
      }
      String prefix = identity + name + "/";
      return files.keySet().stream().anyMatch(key -> key.startsWith(prefix))
          ? new MemoryFolder(files, prefix)
          : null;
    }
  }
}
