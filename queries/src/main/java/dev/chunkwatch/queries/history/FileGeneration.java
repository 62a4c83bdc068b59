package dev.chunkwatch.queries.history;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The events of one file since it was last created or emptied, each once, across its renames.
 * {@link GenerationReader} passes it the batches of one key in the order of the log.
 */
final class FileGeneration {
  /** One rename. It is in the log under both keys, with the same writer and journal position. */
  record Rename(String fromKey, String writer, long position) {}

  private final @Nullable Rename departure;
  private final BatchSpillFile batches = new BatchSpillFile();
  private final Map<String, Long> lastPositions = new HashMap<>();
  private final Set<String> writers = new HashSet<>();
  private @Nullable Rename arrival;
  private long arrivalOffset;
  private @Nullable FileGeneration beforeArrival;
  private Instant changedAt = Instant.EPOCH;
  private boolean gapless = true;
  private boolean cut;
  private boolean closed;
  private boolean departed;

  /** How many writes there were under this key: in all, and at the last open or flush. */
  private long writes;

  private long committedWrites;

  /** The writes that restores have undone, by number: from each key up to its value. */
  private final NavigableMap<Long, Long> undone = new TreeMap<>();

  /** For a key that the file has left, {@code departure} is the rename at which to stop. */
  FileGeneration(@Nullable Rename departure) {
    this.departure = departure;
  }

  boolean isEmpty() {
    return batches.isEmpty() && (beforeArrival == null || beforeArrival.isEmpty());
  }

  /** Whether no event was lost on the way to the log. */
  boolean complete() {
    return gapless && (arrival == null || (beforeArrival != null && beforeArrival.complete()));
  }

  /** Says that the first events are no longer in the log. */
  void cutStart() {
    cut = true;
  }

  /** Whether its first events are no longer in the log. */
  boolean isCut() {
    return cut || (arrival != null && (beforeArrival == null || beforeArrival.isCut()));
  }

  /** Whether its last writer finished the file. */
  boolean closed() {
    return (batches.isEmpty() && beforeArrival != null) ? beforeArrival.closed() : closed;
  }

  /** The time of the last change, by the writer's clock. */
  Instant changedAt() {
    return changedAt;
  }

  /** The rename that brought the file to this key, if one did. */
  @Nullable Rename arrival() {
    return arrival;
  }

  long arrivalOffset() {
    return arrivalOffset;
  }

  /**
   * Whether a restore has undone the write with this number, counting from 0.
   *
   * @param asLeft whether to ignore a restore that no write has followed
   */
  boolean isUndone(long write, boolean asLeft) {
    long earlier = beforeArrival == null ? 0 : beforeArrival.allWrites();
    if (beforeArrival != null && write < earlier) {
      return beforeArrival.isUndone(write, asLeft && writes == 0);
    }
    Map.Entry<Long, Long> range = undone.floorEntry(write - earlier);
    return range != null
        && write - earlier < range.getValue()
        && !(asLeft && range.getValue() == writes);
  }

  private long allWrites() {
    return writes + (beforeArrival == null ? 0 : beforeArrival.allWrites());
  }

  boolean hasDeparted() {
    return departed;
  }

  /** Puts the events under the file's previous key before these. */
  void prepend(FileGeneration earlier) {
    beforeArrival = earlier;
  }

  void forEach(Consumer<Batch> visitor) throws IOException {
    if (beforeArrival != null) {
      beforeArrival.forEach(visitor);
    }
    batches.forEach(visitor);
  }

  /**
   * Adds the events of a batch that are not repeats.
   *
   * @param inSequence whether the monitor has found that the log holds the batch before this one
   */
  void add(Batch batch, long offset, boolean inSequence) {
    Writer writer = batch.getWriter();
    long known = lastPositions.getOrDefault(writer.getId(), -1L);
    gapless &= inSequence || batch.getPrevious() <= known;
    gapless &= !cut || !lastPositions.isEmpty() || opensAlone(batch);
    List<Event> kept = new ArrayList<>();
    for (Event event : batch.getEvents()) {
      long position = event.getPosition();
      if (departed || (position >= 0 && position <= known)) {
        continue;
      }
      lastPositions.merge(writer.getId(), position, Math::max);
      departed = isDeparture(writer, event);
      if (!departed && startsGeneration(event.getBody())) {
        kept.clear();
        restart(writer, event, offset);
      }
      track(writer, event);
      if (CapturedHistory.needs(event.getBody())) {
        kept.add(event);
      }
    }
    if (!kept.isEmpty()) {
      batches.add(new Batch(writer, -1L, kept, 0L, null));
    }
  }

  /** Another user has changed the file in a way that is not shown, so what came before is void. */
  void addUnseenChange() {
    clear();
    arrival = null;
    gapless = false;
  }

  /**
   * What is left after a cut is whole only if it starts as the history of any file that was there
   * before. Of ranks, some may be missing altogether.
   */
  private static boolean opensAlone(Batch batch) {
    return !batch.getEvents().isEmpty()
        && batch.getEvents().get(0).getBody() instanceof Open open
        && !open.getCollective();
  }

  private boolean isDeparture(Writer writer, Event event) {
    return event.getBody() instanceof RenameTo
        && departure != null
        && departure.writer().equals(writer.getId())
        && departure.position() == event.getPosition();
  }

  private boolean startsGeneration(Object body) {
    if (body instanceof Open open) {
      // Each MPI rank creates the shared file at its own time. Only the first create empties it.
      return open.getAccess() == Access.CREATE && (!open.getCollective() || writers.isEmpty());
    }
    return body instanceof Truncate
        || body instanceof Remove
        || body instanceof RenameFrom
        || body instanceof RenameTo;
  }

  private void restart(Writer writer, Event event, long offset) {
    clear();
    gapless = true;
    cut = false;
    changedAt = timeOf(writer, event);
    arrivalOffset = offset;
    arrival =
        event.getBody() instanceof RenameFrom rename
            ? new Rename(rename.getTarget(), writer.getId(), event.getPosition())
            : null;
  }

  private void clear() {
    batches.clear();
    writers.clear();
    undone.clear();
    writes = 0;
    committedWrites = 0;
  }

  private void track(Writer writer, Event event) {
    Object body = event.getBody();
    if (body instanceof RangeWrite) {
      writes++;
      closed = false;
      changedAt = timeOf(writer, event);
    } else if (body instanceof Flush) {
      committedWrites = writes;
    } else if (body instanceof Restore) {
      undone.put(committedWrites, writes);
      changedAt = timeOf(writer, event);
    } else if (body instanceof Open open && open.getAccess() != Access.READ) {
      writers.add(writer.getId());
      committedWrites = writes;
    } else if (body instanceof Close close) {
      writers.remove(writer.getId());
      closed = close.getFinished();
      changedAt = timeOf(writer, event);
    } else if (body instanceof WriterEnd) {
      writers.remove(writer.getId());
    } else if (body instanceof Drop) {
      gapless = false;
    }
  }

  private static Instant timeOf(Writer writer, Event event) {
    return Instant.EPOCH.plusNanos(writer.getClockOffset() + event.getTime());
  }
}
