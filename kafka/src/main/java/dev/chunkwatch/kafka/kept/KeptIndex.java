package dev.chunkwatch.kafka.kept;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Says what is kept aside of one partition. A file that it does not list is ignored.
 *
 * @param end the offset from which the records are in Kafka
 * @param starts by key: the offset from which its records are kept
 * @param parts oldest first
 */
record KeptIndex(long end, Map<String, Long> starts, List<Part> parts) {
  static final KeptIndex EMPTY = new KeptIndex(0, Map.of(), List.of());
  static final String FILE = "index";
  private static final int VERSION = 1;

  /**
   * The file with what is kept of one range of offsets.
   *
   * @param latest no record in it is newer
   * @param firsts the first record of each key in it
   */
  record Part(long start, long end, Instant latest, Map<String, First> firsts) {
    static String fileName(long start) {
      return start + ".gz";
    }

    String fileName() {
      return fileName(start);
    }
  }

  record First(long offset, Instant time) {}

  static KeptIndex read(Path folder) throws IOException {
    try (DataInputStream in = DurableFile.openCompressed(folder.resolve(FILE))) {
      if (in.readInt() != VERSION) {
        throw new IOException(folder + " was written by a newer Chunkwatch");
      }
      long end = in.readLong();
      Map<String, Long> starts = new HashMap<>();
      for (int left = in.readInt(); left > 0; left--) {
        starts.put(in.readUTF(), in.readLong());
      }
      List<Part> parts = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        parts.add(new Part(in.readLong(), in.readLong(), readTime(in), readFirsts(in)));
      }
      return new KeptIndex(end, starts, parts);
    } catch (NoSuchFileException e) {
      return EMPTY;
    }
  }

  void write(Path folder) throws IOException {
    DurableFile.writeCompressed(
        folder.resolve(FILE),
        out -> {
          out.writeInt(VERSION);
          out.writeLong(end);
          out.writeInt(starts.size());
          for (var start : starts.entrySet()) {
            out.writeUTF(start.getKey());
            out.writeLong(start.getValue());
          }
          out.writeInt(parts.size());
          for (Part part : parts) {
            write(out, part);
          }
        });
  }

  private static void write(DataOutputStream out, Part part) throws IOException {
    out.writeLong(part.start());
    out.writeLong(part.end());
    out.writeLong(part.latest().toEpochMilli());
    out.writeInt(part.firsts().size());
    for (var first : part.firsts().entrySet()) {
      out.writeUTF(first.getKey());
      out.writeLong(first.getValue().offset());
      out.writeLong(first.getValue().time().toEpochMilli());
    }
  }

  private static Map<String, First> readFirsts(DataInputStream in) throws IOException {
    Map<String, First> firsts = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      firsts.put(in.readUTF(), new First(in.readLong(), readTime(in)));
    }
    return firsts;
  }

  private static Instant readTime(DataInputStream in) throws IOException {
    return Instant.ofEpochMilli(in.readLong());
  }
}
