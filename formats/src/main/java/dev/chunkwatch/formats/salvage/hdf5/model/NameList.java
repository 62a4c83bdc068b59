package dev.chunkwatch.formats.salvage.hdf5.model;

import java.util.Collection;
import java.util.stream.Collectors;

/** Lists names in a note. */
public final class NameList {
  private static final int MAX_LISTED = 40;

  private NameList() {}

  public static String of(Collection<String> names) {
    String listed = names.stream().limit(MAX_LISTED).collect(Collectors.joining(", "));
    return names.size() > MAX_LISTED
        ? listed + " and " + (names.size() - MAX_LISTED) + " more"
        : listed;
  }
}
