package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.hdf5.structure.StoredName;

/** A name in a group, and what it stands for (IV.A.2.g). */
public sealed interface Link {
  StoredName name();

  /** An object of this file. */
  record Hard(StoredName name, long address) implements Link {}

  /** A path in this file, which need not exist. */
  record Soft(StoredName name, StoredName path) implements Link {}

  /** A path in another file. */
  record External(StoredName name, String file, StoredName path) implements Link {}

  /** A link that only the program that made it can follow. */
  record UserDefined(StoredName name, int type) implements Link {}
}
