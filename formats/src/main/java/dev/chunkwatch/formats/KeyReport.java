package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;

/**
 * What reading one key of a Zarr store found.
 *
 * @param findings the reasons, and a {@code transient} one if only a second read succeeded
 */
public record KeyReport(String key, State state, List<Finding> findings) {
  /** Whether a reader would get the key's data. */
  public enum State {
    /** The chunk decodes, or the metadata document parses. */
    DECODES,
    /** It failed twice, or a listener found it damaged. */
    DAMAGED,
    /** Nothing is stored under the key. */
    ABSENT,
    /** It could not be reached, its codec is unknown, or it is no key of an array. */
    UNCHECKED
  }

  static KeyReport of(String key, VerifyReport report) {
    boolean absent =
        report.chunks() == 0
            && report.findings().stream()
                .anyMatch(found -> found.kind().equals(FindingKind.ABSENT_CHUNKS));
    State state =
        switch (report.outcome()) {
          case DAMAGED -> State.DAMAGED;
          case UNVERIFIED -> State.UNCHECKED;
          case INTACT, INCOMPLETE -> State.DECODES;
        };
    return new KeyReport(key, absent ? State.ABSENT : state, report.findings());
  }
}
