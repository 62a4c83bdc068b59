package dev.chunkwatch.formats.salvage;

import java.util.Optional;

/**
 * What is known of an HDF5 file from outside it.
 *
 * @param layouts datasets that it should hold, from a sibling or from the user
 * @param only the dataset to which all loose chunks belong, in the order of its grid
 */
public record Hints(Optional<History> history, Layouts layouts, Optional<String> only) {
  public static final Hints NONE = new Hints(Optional.empty(), Layouts.NONE, Optional.empty());
}
