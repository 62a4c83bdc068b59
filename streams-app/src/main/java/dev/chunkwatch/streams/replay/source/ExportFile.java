package dev.chunkwatch.streams.replay.source;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.HistoryEnd;
import dev.chunkwatch.avro.HistoryEntry;
import dev.chunkwatch.avro.HistoryHeading;
import dev.chunkwatch.avro.HistoryRecord;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.avro.InvalidAvroMagicException;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumWriter;
import org.jspecify.annotations.Nullable;

/**
 * The Avro container file that {@code replay --export} writes. {@code history.avdl} has its schema.
 */
public final class ExportFile implements ReplaySource, Closeable {
  private static final String VERSION_KEY = "chunkwatch.history.version";
  private static final String VERSION = "1";
  private static final int BLOCK_BYTES = 1 << 20;

  private final Path file;
  private final DataFileStream<HistoryRecord> records;
  private final Scope scope;
  private long entries;

  private ExportFile(Path file, DataFileStream<HistoryRecord> records) {
    this.file = file;
    this.records = records;
    String version = records.getMetaString(VERSION_KEY);
    if (version == null) {
      throw notAnExport(file);
    } else if (!version.equals(VERSION)) {
      throw new NoHistoryException(
          "%s is a history of format %s, and this reads %s; upgrade Chunkwatch"
              .formatted(file, version, VERSION));
    }
    scope = read(body -> scopeOf((HistoryHeading) body));
  }

  /**
   * Opens the file and reads its heading.
   *
   * @throws NoHistory here or from {@link #next}, if the file is damaged or not an export
   */
  public static ExportFile open(Path file) throws IOException {
    if (Files.isDirectory(file) || (Files.isRegularFile(file) && Files.size(file) == 0)) {
      throw notAnExport(file);
    }
    InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
    try {
      return new ExportFile(
          file, new DataFileStream<>(bytes, AvroCodec.containerReader(HistoryRecord.class)));
    } catch (IOException | RuntimeException e) {
      bytes.close();
      if (e instanceof NoHistoryException refusal) {
        throw refusal;
      }
      throw e instanceof InvalidAvroMagicException ? notAnExport(file) : damaged(file, e);
    }
  }

  /**
   * Writes all of a source's records, for the owner alone. After a failure the path is as it was.
   */
  public static void write(ReplaySource source, Path file) throws IOException {
    Path draft = file.resolveSibling(".chunkwatch-" + UUID.randomUUID() + ".partial");
    try {
      try (FileChannel channel =
              FileChannel.open(
                  draft,
                  Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                  PosixFilePermissions.asFileAttribute(
                      PosixFilePermissions.fromString("rw-------")));
          var out = new DataFileWriter<>(new SpecificDatumWriter<>(HistoryRecord.class))) {
        // Compress with a checksum, because these files are kept for years and passed around.
        out.setCodec(CodecFactory.zstandardCodec(3, true))
            .setSyncInterval(BLOCK_BYTES)
            .setMeta(VERSION_KEY, VERSION)
            .create(HistoryRecord.getClassSchema(), Channels.newOutputStream(channel));
        copy(source, out);
        out.flush();
        channel.force(true);
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  @Override
  public Scope scope() {
    return scope;
  }

  @Override
  public @Nullable EventLogRecord next() {
    return read(this::entryOf).orElse(null);
  }

  @Override
  public void close() throws IOException {
    records.close();
  }

  private Optional<EventLogRecord> entryOf(Object body) {
    if (body instanceof HistoryEnd end && end.getEntries() == entries) {
      return Optional.empty();
    }
    HistoryEntry entry = (HistoryEntry) body;
    entries++;
    return Optional.of(
        new EventLogRecord(
            entry.getPartition(),
            entry.getOffset(),
            entry.getAppended(),
            Key.parse(entry.getKey()),
            entry.getEnvelope().getBody()));
  }

  /**
   * Reads the next record. Any failure, such as a wrong type or an early end, means a damaged file.
   */
  private <T> T read(Function<Object, T> convert) {
    try {
      return convert.apply(records.next().getBody());
    } catch (RuntimeException e) {
      throw damaged(file, e);
    }
  }

  private static void copy(ReplaySource source, DataFileWriter<HistoryRecord> out)
      throws IOException {
    out.append(new HistoryRecord(headingOf(source.scope())));
    long count = 0;
    for (EventLogRecord next = source.next(); next != null; next = source.next(), count++) {
      out.append(
          new HistoryRecord(
              new HistoryEntry(
                  next.partition(),
                  next.offset(),
                  next.appended(),
                  next.key().toString(),
                  new Envelope(next.body()))));
    }
    out.append(new HistoryRecord(new HistoryEnd(count)));
  }

  private static HistoryHeading headingOf(Scope scope) {
    ReplaySelection read = scope.selection();
    return new HistoryHeading(
        read.job(),
        read.path(),
        read.since(),
        read.until(),
        scope.partitions(),
        scope.keys().stream().map(Key::toString).sorted().toList(),
        scope.partial().stream().map(Key::toString).sorted().toList(),
        scope.notes());
  }

  private static Scope scopeOf(HistoryHeading heading) {
    return new Scope(
        new ReplaySelection(
            heading.getJob(),
            heading.getPath(),
            null,
            heading.getSince(),
            heading.getUntil(),
            Map.of()),
        heading.getPartitions(),
        heading.getKeys().stream().map(Key::parse).collect(Collectors.toSet()),
        heading.getPartial().stream().map(Key::parse).collect(Collectors.toSet()),
        List.copyOf(heading.getNotes()));
  }

  private static NoHistoryException notAnExport(Path file) {
    return new NoHistoryException(
        file + " is not a history; chunkwatch replay --export writes one");
  }

  private static NoHistoryException damaged(Path file, Exception why) {
    return new NoHistoryException(file + " is cut short or damaged; copy or export it again", why);
  }
}
