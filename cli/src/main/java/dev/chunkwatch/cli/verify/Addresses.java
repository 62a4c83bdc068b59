package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.storage.Location;

/** Paths and URLs as text, with no slash at the end. The empty address holds all others. */
final class Addresses {
  private Addresses() {}

  static String of(Location place) {
    String text = place.toString();
    return text.endsWith("/") ? text.substring(0, text.length() - 1) : text;
  }

  static String parent(String address) {
    return address.substring(0, Math.max(0, address.lastIndexOf('/')));
  }

  static boolean holds(String folder, String address) {
    return folder.isEmpty() || address.equals(folder) || address.startsWith(folder + "/");
  }

  /** The name of a place in a folder that holds it. */
  static String relative(String folder, Location place) {
    String address = of(place);
    return address.startsWith(folder + "/") ? address.substring(folder.length() + 1) : address;
  }
}
