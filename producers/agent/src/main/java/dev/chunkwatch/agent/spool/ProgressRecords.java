package dev.chunkwatch.agent.spool;

import dev.chunkwatch.agent.translate.EntryValidator;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.JournalProgress.OpenTarget;
import dev.chunkwatch.agent.translate.UnusableEntryException;
import dev.chunkwatch.agent.translate.WriterIdentity;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.ProgressClosedTarget;
import dev.chunkwatch.avro.ProgressHeader;
import dev.chunkwatch.avro.ProgressLastSent;
import dev.chunkwatch.avro.ProgressOpenTarget;
import dev.chunkwatch.avro.ProgressRecord;
import dev.chunkwatch.avro.ProgressWriter;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.List;

/** Converts a {@link JournalProgress} to its Avro records and back. */
final class ProgressRecords {
  /** Longer than any key or environment that an agent saves, and far below Kafka's record limit. */
  private static final int MAX_TEXT_LENGTH = 16 << 10;

  private ProgressRecords() {}

  static List<ProgressRecord> of(JournalProgress progress) {
    List<Object> bodies = new ArrayList<>(List.of(header(progress)));
    progress.handles().forEach((handle, target) -> bodies.add(openTarget(handle, target)));
    progress.recentlyClosed().forEach(key -> bodies.add(new ProgressClosedTarget(key.toString())));
    progress.lastSent().forEach((key, at) -> bodies.add(new ProgressLastSent(key.toString(), at)));
    return bodies.stream().map(ProgressRecord::new).toList();
  }

  /**
   * Adds one record to the progress, under the same checks and memory budget as a journal entry.
   *
   * @throws IllegalArgumentException if the record is invalid or does not fit
   */
  static void restore(ProgressRecord record, JournalProgress progress) {
    if (record.getBody() instanceof ProgressHeader header) {
      restoreHeader(header, progress);
    } else if (record.getBody() instanceof ProgressOpenTarget open) {
      Entry.Format format = Entry.Format.valueOf(open.getFamily().name());
      progress.open(
          open.getHandle(),
          new OpenTarget(
              target(open.getKey()),
              format,
              open.getWriting(),
              open.getCollective(),
              open.getNetcdf(),
              open.getProtection()));
    } else if (record.getBody() instanceof ProgressClosedTarget closed) {
      progress.addClosed(target(closed.getKey()));
    } else if (record.getBody() instanceof ProgressLastSent last) {
      progress.noteSent(key(last.getKey()), last.getPosition());
    }
  }

  private static ProgressHeader header(JournalProgress progress) {
    return new ProgressHeader(
        progress.position,
        progress.startedAt,
        progress.hostPid,
        progress.lastCloseAt,
        progress.unusable,
        progress.exceededLimit.name(),
        progress.isRun,
        progress.isContinuation,
        progress.exitStatus,
        progress.runWaitStatus,
        progress.started == null ? null : writer(progress.started));
  }

  private static void restoreHeader(ProgressHeader header, JournalProgress progress) {
    progress.position = header.getPosition();
    progress.startedAt = header.getStartedAt();
    progress.hostPid = header.getHostPid();
    progress.lastCloseAt = header.getLastCloseAt();
    progress.unusable = Math.min(Integer.MAX_VALUE, EntryValidator.size(header.getUnusable()));
    progress.exceededLimit = Entry.Limit.valueOf(header.getExceededLimit());
    progress.isRun = header.getRun();
    progress.isContinuation = header.getBranch();
    progress.exitStatus = header.getExitStatus();
    progress.runWaitStatus = header.getRunWaitStatus();
    progress.started = header.getWriter() == null ? null : started(header.getWriter());
  }

  private static ProgressWriter writer(Entry.Started started) {
    return new ProgressWriter(
        started.pid(),
        started.startTicks(),
        started.wallNanos(),
        started.pidNamespace(),
        started.host(),
        started.bootId(),
        started.program(),
        started.environment());
  }

  private static Entry.Started started(ProgressWriter writer) {
    UnusableEntryException.unless(writer.getEnvironment().length() <= MAX_TEXT_LENGTH);
    return WriterIdentity.trimmed(
        new Entry.Started(
            writer.getPid(),
            writer.getStartTicks(),
            writer.getWallNanos(),
            writer.getPidNamespace(),
            writer.getHost(),
            writer.getBootId(),
            writer.getProgram(),
            writer.getEnvironment()));
  }

  private static ProgressOpenTarget openTarget(int handle, OpenTarget target) {
    Family family = Family.valueOf(target.format().name());
    return new ProgressOpenTarget(
        handle,
        target.key().toString(),
        family,
        target.writing(),
        target.collective(),
        target.netcdf(),
        target.protection());
  }

  private static Key key(String text) {
    UnusableEntryException.unless(text.length() <= MAX_TEXT_LENGTH);
    Key key = Key.parse(text);
    if (key.kind() == Key.Kind.TARGET) {
      EntryValidator.path(key.path());
    }
    return key;
  }

  private static Key target(String text) {
    Key key = key(text);
    UnusableEntryException.unless(key.kind() == Key.Kind.TARGET);
    return key;
  }
}
