package dev.chunkwatch.kafka.kept;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.EventLog.Extent;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.KeptIndex.First;
import dev.chunkwatch.kafka.kept.KeptIndex.Part;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps aside what is still needed of the oldest records of one partition, so that Kafka, which
 * frees only from the front, can drop them. Each step leaves an index that promises no more than
 * the files hold, so a kill loses nothing.
 */
public final class KeptPartition {
  /** Says which records must outlast their place in Kafka. */
  public interface Needs {
    /** By key: the offset from which its records are needed. */
    Map<String, Long> starts();

    /** May leave out records of those keys that every job shares, such as ticks. */
    boolean includes(String key, long offset, Instant time);
  }

  private final Path folder;
  private final int partition;
  private KeptIndex index;

  public KeptPartition(KafkaCluster kafka, int partition) throws IOException {
    this.partition = partition;
    folder = folder(kafka, partition);
    index = KeptIndex.read(folder);
  }

  static Path folder(KafkaCluster kafka, int partition) {
    String name = kafka.events().partition(partition).toString();
    return kafka.dataFolder().orElseThrow().resolve("kept").resolve(name);
  }

  /** Kafka may drop the records before this offset. */
  public long end() {
    return index.end();
  }

  /**
   * Takes over a range of offsets.
   *
   * @param records those of the range, or at least those of the keys that are needed
   */
  public void extend(Extent range, Supplier<@Nullable TopicRecord<Envelope>> records, Needs needs)
      throws IOException {
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    // If somebody else has deleted records, what was kept before them is no longer whole.
    Map<String, Long> before = range.start() == index.end() ? index.starts() : Map.of();
    Map<String, Long> starts = new HashMap<>();
    needs
        .starts()
        .forEach(
            (key, from) ->
                starts.put(key, Math.max(from, before.getOrDefault(key, range.start()))));
    starts.values().removeIf(start -> start >= range.end());
    List<Part> parts = new ArrayList<>(index.parts());
    parts.add(writePart(range, records, needs));
    commit(new KeptIndex(range.end(), starts, parts));
  }

  /** Deletes the records that are no longer needed. */
  public void release(Needs needs) throws IOException {
    if (index.parts().stream().allMatch(part -> isNeeded(part, needs))) {
      return;
    }
    Map<String, Long> starts = new HashMap<>();
    index
        .starts()
        .forEach(
            (key, start) -> {
              long from = needs.starts().getOrDefault(key, Long.MAX_VALUE);
              if (from < index.end()) {
                starts.put(key, Math.max(start, from));
              }
            });
    commit(new KeptIndex(index.end(), starts, index.parts()));
    List<Part> parts = new ArrayList<>();
    for (Part part : index.parts()) {
      parts.add(isNeeded(part, needs) ? part : rewrite(part, needs));
    }
    commit(new KeptIndex(index.end(), starts, parts));
  }

  private static boolean isNeeded(Part part, Needs needs) {
    return part.firsts().entrySet().stream()
        .allMatch(it -> needs.includes(it.getKey(), it.getValue().offset(), it.getValue().time()));
  }

  private Part rewrite(Part part, Needs needs) throws IOException {
    List<Path> file = List.of(folder.resolve(part.fileName()));
    try (var reader = new PartReader(file, partition, needs.starts()::containsKey)) {
      return writePart(new Extent(part.start(), part.end()), reader::next, needs);
    }
  }

  private Part writePart(
      Extent range, Supplier<@Nullable TopicRecord<Envelope>> records, Needs needs)
      throws IOException {
    Map<String, First> firsts = new HashMap<>();
    LongAccumulator latest = new LongAccumulator(Math::max, 0);
    DurableFile.writeCompressed(
        folder.resolve(Part.fileName(range.start())),
        out -> {
          for (var record = records.get(); record != null; record = records.get()) {
            if (record.value() != null
                && needs.includes(record.key(), record.offset(), record.time())) {
              firsts.putIfAbsent(record.key(), new First(record.offset(), record.time()));
              latest.accumulate(record.time().toEpochMilli());
              PartReader.write(out, record);
            }
          }
          PartReader.writeEnd(out);
        });
    return new Part(range.start(), range.end(), Instant.ofEpochMilli(latest.get()), firsts);
  }

  /** Stores the index without its empty parts, and then deletes the files that it does not list. */
  private void commit(KeptIndex next) throws IOException {
    List<Part> parts = next.parts().stream().filter(part -> !part.firsts().isEmpty()).toList();
    index = new KeptIndex(next.end(), next.starts(), parts);
    index.write(folder);
    Set<String> listed = new HashSet<>(Set.of(KeptIndex.FILE));
    parts.forEach(part -> listed.add(part.fileName()));
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        if (!listed.contains(file.getFileName().toString())) {
          Files.delete(file);
        }
      }
    }
  }
}
