package dev.chunkwatch.queries.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.index.SiteIndex;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What is said on the socket. A connection carries one stream, append or call:
 *
 * <pre>
 * client: IDENTITY, then
 *   READ, TYPE, TERMS      server: RECORD..., END, OFFSETS; and again after each MORE
 *   APPEND, EVENTS         server: END
 * run:    the IDENTITY of a {@link HostedCommand}, ARGUMENTS, ENVIRONMENT, IS_TERMINAL
 *                          server: WORKING..., END, STATUS, OUTPUT
 * </pre>
 *
 * A server that cannot answer closes the connection, and the client then uses Kafka, or starts the
 * command itself. So neither needs to understand another release: the identity differs.
 */
final class QueryProtocol {
  static final int READ = 1;
  static final int MORE = 2;
  static final int APPEND = 3;
  static final int RECORD = 4;
  static final int END = 5;
  static final int WORKING = 6;

  /** In place of the number of terms, for a query that selects everything. */
  static final int ALL_TERMS = -1;

  /** Raise it when the protocol changes. */
  private static final int VERSION = 1;

  private static final int MAX_BYTES = 16 << 20;

  private QueryProtocol() {}

  /** Equal only for a client and a server that use the same topics with the same client file. */
  static byte[] identity(KafkaCluster kafka) {
    String text = VERSION + SiteIndex.format(kafka) + new TreeMap<>(kafka.clientWith(Map.of()));
    try {
      return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  static void writeBytes(DataOutput out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static byte[] readBytes(DataInput in) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > MAX_BYTES) {
      throw new IOException("a message claims to have " + length + " bytes");
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }

  static void writeText(DataOutput out, String text) throws IOException {
    writeBytes(out, text.getBytes(UTF_8));
  }

  static List<String> readTexts(DataInput in, int count) throws IOException {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(readText(in));
    }
    return texts;
  }

  static String readText(DataInput in) throws IOException {
    return new String(readBytes(in), UTF_8);
  }
}
