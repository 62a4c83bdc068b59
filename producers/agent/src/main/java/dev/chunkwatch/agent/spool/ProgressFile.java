package dev.chunkwatch.agent.spool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.avro.ProgressRecord;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * Saves a journal's {@link JournalProgress} beside it, so that a later agent can resume when the
 * early segments are gone. The file holds the records of {@code progress.avdl} and then a CRC32C,
 * and is replaced by an atomic rename.
 *
 * <p>Under the site agent any user can forge this file. So it is no Avro container, which would
 * bring its own schema and block sizes, and its records are read and validated one at a time.
 */
final class ProgressFile {
  /** Loading the codec also limits Avro's string lengths, before anything in the agent decodes. */
  private static final AvroCodec<ProgressRecord> CODEC = AvroCodec.PROGRESS;

  private final Spool spool;
  private final Path file;
  private final Path temporary;

  ProgressFile(Spool spool, JournalName journal) {
    this.spool = spool;
    file = spool.folder().resolve(journal + ".shipped");
    temporary = spool.folder().resolve(journal + ".shipped.new");
  }

  /**
   * Returns the saved progress. If none is usable the journal starts over, which counts as a loss
   * when its first segments are gone.
   */
  JournalProgress load(int oldestSegment, MemoryBudget memory) {
    JournalProgress progress = new JournalProgress(memory);
    if (!spool.isAgentsFile(file) || !tryToRead(progress, oldestSegment)) {
      progress.release();
      progress = new JournalProgress(memory);
    }
    if (JournalReader.segmentOf(progress.position) < oldestSegment) {
      progress.countUnusable(Entry.Limit.NONE);
    }
    return progress;
  }

  void save(JournalProgress progress) throws IOException {
    try {
      Spool.discard(temporary);
      var bytes = new BufferedOutputStream(Channels.newOutputStream(Spool.create(temporary)));
      var checked = new CheckedOutputStream(bytes, new CRC32C());
      try (var out = new DataOutputStream(checked)) {
        CODEC.writeSequence(ProgressRecords.of(progress), out);
        out.writeInt((int) checked.getChecksum().getValue());
      }
      if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
        Spool.discard(file);
      }
      Files.move(temporary, file, ATOMIC_MOVE);
    } finally {
      Spool.discard(temporary);
    }
  }

  void delete() throws IOException {
    Spool.discard(file);
    Spool.discard(temporary);
  }

  private boolean tryToRead(JournalProgress progress, int oldestSegment) {
    Consumer<ProgressRecord> restore = record -> ProgressRecords.restore(record, progress);
    try (var bytes = new BufferedInputStream(Files.newInputStream(file, NOFOLLOW_LINKS))) {
      var checked = new CheckedInputStream(bytes, new CRC32C());
      var in = new DataInputStream(checked);
      if (ProgressMigration.isOldFormat(bytes)) {
        ProgressMigration.convert(in, restore);
      } else {
        CODEC.readSequence(in, restore);
      }
      return (int) checked.getChecksum().getValue() == in.readInt()
          && JournalReader.isPlausible(progress.position, oldestSegment)
          // Or the monitor would wait for an event that is yet to be written.
          && progress.lastSent().values().stream().allMatch(sent -> sent < progress.position);
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }
}
