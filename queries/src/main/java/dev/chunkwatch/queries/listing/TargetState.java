package dev.chunkwatch.queries.listing;

/** How a target stands, from what most needs attention to what needs least. */
public enum TargetState {
  DAMAGED,
  INCOMPLETE,
  WRITING,
  UNVERIFIED,
  UNCHECKED,
  INTACT,
  REMOVED
}
