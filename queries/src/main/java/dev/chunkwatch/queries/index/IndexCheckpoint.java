package dev.chunkwatch.queries.index;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A file that says how far a cleanly closed index had read. It is deleted when the index is opened,
 * so after a crash there is none, and the index is built again.
 */
record IndexCheckpoint(Path file) {
  /** Empty if there is none, or it is of another format. Then the index must not be used. */
  Map<TopicPartition, Long> take(String format) throws IOException {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    if (!Files.exists(file)) {
      return offsets;
    }
    List<String> lines = Files.readAllLines(file, StandardCharsets.ISO_8859_1);
    Files.delete(file);

    // The format is the last line, so a file that was cut short does not have it.
    if (!lines.isEmpty() && lines.get(lines.size() - 1).equals(format)) {
      for (String line : lines.subList(0, lines.size() - 1)) {
        String[] words = line.split(" ", -1);
        offsets.put(
            new TopicPartition(words[0], Integer.parseInt(words[1])), Long.parseLong(words[2]));
      }
    }
    return offsets;
  }

  void write(String format, Map<TopicPartition, Long> offsets) throws IOException {
    List<String> lines = new ArrayList<>();
    offsets.forEach((at, offset) -> lines.add(at.topic() + " " + at.partition() + " " + offset));
    lines.add(format);
    Files.write(file, lines);
  }
}
