package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.WriterName;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.WriterLane;
import dev.chunkwatch.streams.replay.story.WriterLane.Fate;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Builds one writer's {@link WriterLane}. Times are kept by its host's monotonic clock. */
final class WriterLaneBuilder {
  static final int MAX_MARKS = 64;

  final Writer writer;
  final HostClock clock;

  /** Whether it has worked on a target of the selection. */
  boolean touchedTarget;

  /** Whether it is {@code chunkwatch run} itself. */
  boolean isRunCommand;

  @Nullable String lastCall;

  private final WriteBursts writing = new WriteBursts();
  private final EvenSample<Mark> marks = new EvenSample<>(MAX_MARKS);
  private long first = Long.MAX_VALUE;
  private long last = Long.MIN_VALUE;
  private long bytes;
  private @Nullable WriterEnd end;
  private long endedAt;
  private @Nullable Call call;

  private record Mark(long nanos, TimelineEntry.Kind kind, String path) {}

  private record Call(long nanos, CallEnter enter, String path) {}

  WriterLaneBuilder(Writer writer, HostClock clock) {
    this.writer = writer;
    this.clock = clock;
  }

  String name() {
    return WriterName.of(writer).toString();
  }

  void seenAt(long nanos) {
    first = Math.min(first, nanos);
    last = Math.max(last, nanos);
  }

  void wrote(long nanos, long stored) {
    bytes += stored;
    writing.add(nanos);
  }

  void mark(long nanos, TimelineEntry.Kind kind, String path) {
    marks.add(new Mark(nanos, kind, path));
  }

  void enter(WriterEvent<CallEnter> event, String path) {
    call = new Call(event.nanos(), event.body(), path);
  }

  void leave(String path) {
    if (call != null && call.path().equals(path)) {
      call = null;
    }
  }

  /**
   * Keeps the first report of the end. Each target and the job get one, and an agent may repeat it.
   */
  void end(WriterEvent<WriterEnd> event) {
    if (end == null) {
      end = event.body();
      endedAt = event.nanos();
    }
  }

  WriterLane build(boolean nodeSilent) {
    Instant over = end != null ? clock.at(endedAt) : nodeSilent ? clock.at(last) : null;
    Excerpt<WriterLane.Mark> all =
        marks
            .excerpt()
            .map(mark -> new WriterLane.Mark(clock.at(mark.nanos()), mark.kind(), mark.path()));
    return new WriterLane(
        writer,
        name(),
        clock.at(first),
        over,
        fate(nodeSilent),
        over == null ? "is still running" : new SessionEnding(end, nodeSilent).phrase(),
        bytes,
        writing.spans(clock),
        new Excerpt<>(
            all.shown().stream().sorted(Comparator.comparing(WriterLane.Mark::at)).toList(),
            all.omitted()),
        call == null
            ? null
            : new WriterLane.Call(
                clock.at(call.nanos()),
                call.enter().getCall(),
                call.enter().getClosing(),
                call.path()),
        lastCall);
  }

  private Fate fate(boolean nodeSilent) {
    if (end == null) {
      return nodeSilent ? Fate.SILENT : Fate.RUNNING;
    } else if (end.getSignal() != null || end.getOutOfMemory()) {
      return Fate.KILLED;
    } else if (end.getExitStatus() == null) {
      return Fate.UNKNOWN;
    }
    return end.getExitStatus() == 0 ? Fate.FINISHED : Fate.FAILED;
  }
}
