package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.util.List;

/** A file's place with other bytes in it, so that the files that they refer to are still found. */
public record SubstituteLocation(Location place, ByteSource bytes) implements Location {
  @Override
  public StorageEntry entry() {
    return new StorageEntry.File(bytes.size(), () -> bytes);
  }

  @Override
  public List<Location> resolveReference(String name) throws IOException {
    return place.resolveReference(name).stream()
        .map(found -> found.equals(place) ? this : found)
        .toList();
  }

  @Override
  public boolean isRemote() {
    return place.isRemote();
  }

  @Override
  public String version() {
    return place.version();
  }

  @Override
  public String toString() {
    return place.toString();
  }
}
