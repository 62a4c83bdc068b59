package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The way by which an object was first reached. Siblings share their parent's. */
record ObjectPath(@Nullable ObjectPath parent, String name) {
  static final ObjectPath ROOT = new ObjectPath(null, "");

  /** A hostile file could nest deep enough for its paths alone to fill the heap. */
  private static final int MAX_NAMES_SHOWN = 256;

  ObjectPath child(StoredName child) {
    return new ObjectPath(this, child.toString());
  }

  /** Says of a finding that it concerns this object, which is not known to be a dataset. */
  Finding locate(Finding finding) {
    return Finding.of(finding.kind(), finding.outcome(), "in /" + this + ", " + finding.detail());
  }

  /** Without a leading slash. */
  @Override
  public String toString() {
    Deque<String> names = new ArrayDeque<>();
    for (ObjectPath at = this; at.parent != null; at = at.parent) {
      if (names.size() == MAX_NAMES_SHOWN) {
        names.push("...");
        break;
      }
      names.push(at.name);
    }
    return String.join("/", names);
  }
}
