package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.FileChangedException;
import dev.chunkwatch.formats.storage.SourceOpener;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One version of an object. Each answer is compared with it, so two versions are never mixed.
 *
 * @param tag a hash of its ETag, or 0
 * @param modifiedMillis 0 if unknown
 */
record RemoteObject(ObjectStore store, String key, long size, int tag, long modifiedMillis)
    implements SourceOpener {
  private static final Map<String, String> FIRST_BYTE = Map.of("Range", "bytes=0-0");
  private static final Set<String> UNENCODED = Set.of("", "identity", "aws-chunked");

  /** An object, and whether the server calls it a web page. */
  record Found(RemoteObject object, boolean isPage) {}

  static RemoteObject find(ObjectStore store, String key) throws IOException {
    return probe(store, key).object();
  }

  /** Asks for one byte, since a presigned URL permits no HEAD, and HEAD gives no error's name. */
  static Found probe(ObjectStore store, String key) throws IOException {
    return store.downloads().http().retrying(store, () -> describe(store, key));
  }

  private static Found describe(ObjectStore store, String key) throws IOException {
    Response response = store.get(key, FIRST_BYTE);
    long size = response.status() == 416 ? 0 : response.objectSize();
    try (InputStream body = response.body()) {
      if (size < 0 && response.status() == 206) {
        throw new RequestFailure("the server does not tell its size", false);
      } else if (size < 0) {
        size = body.transferTo(OutputStream.nullOutputStream());
      } else if (response.status() == 206) {
        body.readNBytes(1);
      }
    }
    long modified = response.connection().getLastModified();
    return new Found(
        new RemoteObject(store, key, size, response.tag(), modified),
        response.status() != 416 && response.header("Content-Type").startsWith("text/html"));
  }

  StorageEntry.File asFile() {
    return new StorageEntry.File(size, this);
  }

  String version() {
    return size + " " + tag;
  }

  Optional<Instant> modified() {
    return modifiedMillis == 0
        ? Optional.empty()
        : Optional.of(Instant.ofEpochMilli(modifiedMillis));
  }

  @Override
  public ByteSource open() {
    return new RemoteSource(this, store.downloads().blocks());
  }

  @Override
  public void expect() {
    store.downloads().blocks().expect(this, 0, size);
  }

  /** Fills the start of {@code bytes}. */
  void fetch(long offset, byte[] bytes, int length) throws IOException {
    Downloads downloads = store.downloads();
    downloads.http().retrying(store, () -> fetchOnce(offset, bytes, length, downloads.copies()));
  }

  private byte[] fetchOnce(long offset, byte[] bytes, int length, WholeCopies copies)
      throws IOException {
    if (copies.read(this, offset, bytes, length)) {
      return bytes;
    }
    String range = offset + "-" + (offset + length - 1);
    Response response =
        store.get(key, length == size ? Map.of() : Map.of("Range", "bytes=" + range));
    try (InputStream body = response.body()) {
      requireSameVersion(response);
      if (response.status() == 200 && length < size) {
        copies.keep(this, body);
        if (!copies.read(this, offset, bytes, length)) {
          throw cutShort();
        }
      } else if (response.status() == 206
          && !response.header("Content-Range").startsWith("bytes " + range + "/")) {
        throw new RequestFailure("the server sent other bytes than were asked for", true);
      } else if (body.readNBytes(bytes, 0, length) < length) {
        throw cutShort();
      }
    }
    return bytes;
  }

  private void requireSameVersion(Response response) throws IOException {
    if (!UNENCODED.contains(response.header("Content-Encoding").toLowerCase(Locale.ROOT))) {
      throw new RequestFailure("the server sends it with a Content-Encoding", false);
    }
    long sizeNow = response.objectSize();
    int tagNow = response.tag();
    if (response.status() == 416
        || (sizeNow >= 0 && sizeNow != size)
        || (tag != 0 && tagNow != 0 && tagNow != tag)) {
      throw new FileChangedException();
    }
  }

  /** Written out, as Java takes tens of milliseconds to make a record's own. */
  @Override
  public boolean equals(Object other) {
    return other instanceof RemoteObject that
        && store.equals(that.store)
        && key.equals(that.key)
        && size == that.size
        && tag == that.tag
        && modifiedMillis == that.modifiedMillis;
  }

  @Override
  public int hashCode() {
    return key.hashCode();
  }

  static RequestFailure cutShort() {
    return new RequestFailure("the server's answer was cut short", true);
  }
}
