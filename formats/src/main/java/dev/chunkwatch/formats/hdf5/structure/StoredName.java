package dev.chunkwatch.formats.hdf5.structure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.codec.Lookup3;

/**
 * A name or path as it is stored. HDF5 orders and hashes names by their bytes, which need not be
 * valid UTF-8.
 *
 * @param bytes one character for each stored byte
 */
public record StoredName(String bytes) implements Comparable<StoredName> {
  public int hash() {
    return Lookup3.hash(bytes.getBytes(ISO_8859_1), 0, bytes.length());
  }

  @Override
  public int compareTo(StoredName other) {
    return bytes.compareTo(other.bytes);
  }

  /** Written out, as Java takes tens of milliseconds to make a record's own. */
  @Override
  public boolean equals(Object other) {
    return other instanceof StoredName that && bytes.equals(that.bytes);
  }

  @Override
  public int hashCode() {
    return bytes.hashCode();
  }

  @Override
  public String toString() {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
