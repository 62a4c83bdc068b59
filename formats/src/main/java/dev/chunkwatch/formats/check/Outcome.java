package dev.chunkwatch.formats.check;

/** How sound a target is, from best to worst. A target gets the worst outcome of its findings. */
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
