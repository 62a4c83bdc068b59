package dev.chunkwatch.revalidator.verdict;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sorts all findings of a check, not only those that its report keeps, into a verdict's lists of
 * chunks. A finding has its chunk's position but not its key, so it is held until the chunk is
 * reported, which happens next.
 */
public final class ChunkFaultCollector {
  private final ChunkNameList undecodable = new ChunkNameList();
  private final ChunkNameList recovered = new ChunkNameList();
  private final ChunkNameList absent = new ChunkNameList();
  private @Nullable Fault waiting;

  private record Fault(ChunkNameList list, String array, List<Long> position) {}

  public synchronized void found(Finding finding) {
    String array = finding.array();
    List<Long> position = finding.chunk();
    if (array == null || finding.kind().equals(FindingKind.CONTENT_MISMATCH)) {
      return;
    }
    if (finding.kind().equals(FindingKind.ABSENT_CHUNKS)) {
      absent.add(array + describe(finding.region()));
    } else if (position != null && finding.outcome() == Outcome.DAMAGED) {
      note(new Fault(undecodable, array, position));
    } else if (position != null && finding.kind().equals(FindingKind.TRANSIENT)) {
      note(new Fault(recovered, array, position));
    }
  }

  public synchronized void passed(Chunk chunk) {
    Fault fault = waiting;
    if (fault != null
        && fault.array().equals(chunk.array())
        && fault.position().equals(chunk.position())) {
      fault.list().add(ChunkNameList.of(chunk));
      waiting = null;
    }
  }

  public synchronized void fill(Verdict verdict) {
    note(null);
    verdict.setUndecodable(undecodable.toRecord());
    verdict.setRecovered(recovered.toRecord());
    verdict.setAbsent(absent.toRecord());
  }

  /** A shard can have many findings, and counts once. */
  private void note(@Nullable Fault next) {
    Fault fault = waiting;
    if (fault != null && !Objects.equals(fault, next)) {
      fault.list().add(ChunkNameList.of(fault.array(), fault.position()));
    }
    waiting = next;
  }

  private static String describe(@Nullable List<Finding.Range> region) {
    return region == null || region.isEmpty()
        ? ""
        : region.stream()
            .map(range -> range.start() + ":" + range.stop())
            .collect(joining(", ", "[", "]"));
  }
}
