package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.replay.Lane.Fate;
import dev.chunkwatch.streams.rules.Who;
import dev.chunkwatch.streams.state.Ending;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Gathers one writer's {@link Lane}. Times are kept by its host's monotonic clock. */
final class WriterTrail {
  static final int MAX_MARKS = 64;

  final Writer writer;
  final HostClock clock;

  /** Whether it has worked on a target of the selection. */
  boolean working;

  /** Whether it is {@code chunkwatch run} itself. */
  boolean run;

  @Nullable String lastCall;

  private final Bursts writing = new Bursts();
  private final Sample<Mark> marks = new Sample<>(MAX_MARKS);
  private long first = Long.MAX_VALUE;
  private long last = Long.MIN_VALUE;
  private long bytes;
  private @Nullable WriterEnd end;
  private long endedAt;
  private @Nullable Call call;

  private record Mark(long nanos, Happening.Kind kind, String path) {}

  private record Call(long nanos, CallEnter enter, String path) {}

  WriterTrail(Writer writer, HostClock clock) {
    this.writer = writer;
    this.clock = clock;
  }

  String name() {
    return Who.of(writer).toString();
  }

  void heard(long nanos) {
    first = Math.min(first, nanos);
    last = Math.max(last, nanos);
  }

  void wrote(long nanos, long stored) {
    bytes += stored;
    writing.add(nanos);
  }

  void mark(long nanos, Happening.Kind kind, String path) {
    marks.add(new Mark(nanos, kind, path));
  }

  void enter(Act<CallEnter> act, String path) {
    call = new Call(act.nanos(), act.body(), path);
  }

  void leave(String path) {
    if (call != null && call.path().equals(path)) {
      call = null;
    }
  }

  /** Every target and the job hear of an end, and a later agent may report it again. */
  void end(Act<WriterEnd> act) {
    if (end == null) {
      end = act.body();
      endedAt = act.nanos();
    }
  }

  Lane lane(boolean nodeSilent) {
    Instant over = end != null ? clock.at(endedAt) : nodeSilent ? clock.at(last) : null;
    Excerpt<Lane.Mark> all =
        marks
            .excerpt()
            .map(mark -> new Lane.Mark(clock.at(mark.nanos()), mark.kind(), mark.path()));
    return new Lane(
        writer,
        name(),
        clock.at(first),
        over,
        fate(nodeSilent),
        over == null ? "is still running" : new Ending(end, nodeSilent).phrase(),
        bytes,
        writing.spans(clock),
        new Excerpt<>(
            all.shown().stream().sorted(Comparator.comparing(Lane.Mark::at)).toList(),
            all.omitted()),
        call == null
            ? null
            : new Lane.Call(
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
