package dev.chunkwatch.formats.check;

/** The word of a verdict. A target gets the last of these that any of its findings calls for. */
public enum Outcome {
  /** Every structure and stored chunk was checked and nothing is wrong. */
  INTACT,
  /** Nothing wrong was found, but a named part could not be checked. */
  UNVERIFIED,
  /** Nothing reachable is wrong, but the writer did not finish or a part is missing. */
  INCOMPLETE,
  /** Something is truncated, fails its checksum or does not decode. */
  DAMAGED
}
