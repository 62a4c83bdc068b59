package dev.chunkwatch.formats.hdf5.structure;

/** A name in a group, and what it stands for (IV.A.2.g). */
public sealed interface Link {
  Name name();

  /** An object of this file. */
  record Hard(Name name, long address) implements Link {}

  /** A path in this file, which need not exist. */
  record Soft(Name name, Name path) implements Link {}

  /** A path in another file. */
  record External(Name name, String file, Name path) implements Link {}

  /** A link that only the program that made it can follow. */
  record UserDefined(Name name, int type) implements Link {}
}
