package dev.chunkwatch.queries.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import jdk.net.ExtendedSocketOptions;

/**
 * What is said on a site agent's socket. A connection carries one question, and the agent keeps
 * nothing between two. So a waiting command costs it nothing, and does not notice its restart.
 *
 * <pre>
 * client: VERSION, the question's kind, its bytes
 * agent:  RECORD... and then END with the result, FAILED with a message, or BUSY
 * </pre>
 *
 * While the agent works it also sends WORKING. {@code run} sends only {@link #MAKE_SPOOL}.
 */
final class SiteProtocol {
  /** Raise it when the protocol changes. */
  static final int VERSION = 1;

  /** In place of the version; see site.c. */
  static final int MAKE_SPOOL = 's';

  static final int RECORD = 1;
  static final int END = 2;
  static final int FAILED = 3;
  static final int BUSY = 4;
  static final int WORKING = 5;

  /** Enough to name the files of a job that wrote 200,000. */
  static final int MAX_BYTES = 32 << 20;

  private static final int MAX_ITEMS = 500_000;

  /** What a command can ask. */
  enum Kind {
    READ('r'),
    APPEND('a'),
    PARTITIONS('n'),
    PROCESSED('p'),
    EXTENT('x'),
    SEEK('t'),
    EVENTS('e'),
    WHO('w'),
    LINK('l');

    final int code;

    Kind(int code) {
      this.code = code;
    }

    static Kind of(int code) throws ProtocolException {
      return Arrays.stream(values())
          .filter(kind -> kind.code == code)
          .findFirst()
          .orElseThrow(() -> new ProtocolException("the question is of no known kind"));
    }
  }

  /** Writes a question or a result. */
  interface Message {
    Message EMPTY = out -> {};

    void writeTo(DataOutput out) throws IOException;

    default byte[] bytes() throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      writeTo(new DataOutputStream(bytes));
      return bytes.toByteArray();
    }
  }

  private SiteProtocol() {}

  static Path socketIn(Path site) {
    return site.resolve("socket");
  }

  static UserPrincipal peerOf(SocketChannel channel) throws IOException {
    return channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
  }

  static int readSize(DataInput in, int max) throws IOException {
    int size = in.readInt();
    if (size < 0 || size > max) {
      throw new ProtocolException("it has a size of %d, where %d is the most".formatted(size, max));
    }
    return size;
  }

  static void writeBytes(DataOutput out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static byte[] readBytes(DataInputStream in, int max) throws IOException {
    int length = readSize(in, max);
    // This allocates only as much as arrives.
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length) {
      throw new EOFException();
    }
    return bytes;
  }

  static void writeText(DataOutput out, String text) throws IOException {
    writeBytes(out, text.getBytes(UTF_8));
  }

  static String readText(DataInputStream in) throws IOException {
    return new String(readBytes(in, MAX_BYTES), UTF_8);
  }

  static void writeTexts(DataOutput out, Collection<String> texts) throws IOException {
    out.writeInt(texts.size());
    for (String text : texts) {
      writeText(out, text);
    }
  }

  static Set<String> readTexts(DataInputStream in) throws IOException {
    Set<String> texts = new HashSet<>();
    for (int left = readSize(in, MAX_ITEMS); left > 0; left--) {
      texts.add(readText(in));
    }
    return texts;
  }

  /** Writes an offset or a time for each of some partitions. */
  static void writeNumbers(DataOutput out, Map<Integer, Long> numbers) throws IOException {
    out.writeInt(numbers.size());
    for (Map.Entry<Integer, Long> number : numbers.entrySet()) {
      out.writeInt(number.getKey());
      out.writeLong(number.getValue());
    }
  }

  static Map<Integer, Long> readNumbers(DataInput in) throws IOException {
    Map<Integer, Long> numbers = new HashMap<>();
    for (int left = readSize(in, MAX_ITEMS); left > 0; left--) {
      numbers.put(in.readInt(), in.readLong());
    }
    return numbers;
  }

  static void writeQuery(DataOutput out, RecordQuery<?> query) throws IOException {
    out.write(query.type().id());
    out.writeBoolean(query.terms() == null);
    writeTexts(out, Objects.requireNonNullElse(query.terms(), Set.of()));
    out.writeLong(query.changedSince() == null ? -1 : query.changedSince().toEpochMilli());
  }

  static RecordQuery<?> readQuery(DataInputStream in) throws IOException {
    RecordType<?> type = RecordType.ALL.get(in.readUnsignedByte());
    boolean all = in.readBoolean();
    Set<String> terms = readTexts(in);
    long since = in.readLong();
    return new RecordQuery<>(
        type, all ? null : terms, since < 0 ? null : Instant.ofEpochMilli(since));
  }
}
