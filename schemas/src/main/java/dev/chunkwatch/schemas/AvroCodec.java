package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Lookup;
import dev.chunkwatch.avro.ProgressRecord;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.Silence;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.ClassSecurityValidator;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/**
 * Turns values into Avro's single-object encoding and back. It reads every version of the schema
 * that was ever released: each is kept as the resource {@code versions/NAME.N.avsc}. What goes to
 * or comes from Kafka passes through a {@link Topic}.
 */
public final class AvroCodec<T extends SpecificRecordBase> {
  static {
    // No record is larger than this, so a length beyond it is garbage and must not be allocated.
    for (String limit : List.of("bytes", "string", "collectionItems")) {
      System.getProperties()
          .putIfAbsent("org.apache.avro.limits." + limit + ".maxLength", "4194304");
    }
    ClassSecurityValidator.setGlobal(
        ClassSecurityValidator.composite(
            ClassSecurityValidator.getGlobal(),
            type -> type.getPackage() == Envelope.class.getPackage()));
  }

  private static final byte[] SINGLE_OBJECT = {(byte) 0xc3, 1};

  public static final AvroCodec<Envelope> EVENTS = new AvroCodec<>(new Envelope());
  public static final AvroCodec<Request> REQUESTS = new AvroCodec<>(new Request());
  public static final AvroCodec<FileState> FILES = new AvroCodec<>(new FileState());
  public static final AvroCodec<JobRecord> JOBS = new AvroCodec<>(new JobRecord());
  public static final AvroCodec<Alert> ALERTS = new AvroCodec<>(new Alert());
  public static final AvroCodec<Health> HEALTH = new AvroCodec<>(new Health());
  public static final AvroCodec<Silence> SILENCES = new AvroCodec<>(new Silence());
  public static final AvroCodec<Lookup> LOOKUPS = new AvroCodec<>(new Lookup());
  public static final AvroCodec<ProgressRecord> PROGRESS = new AvroCodec<>(new ProgressRecord());

  private final Schema schema;
  private final SpecificData model;
  private final DatumWriter<T> writer;
  private final Map<Schema, DatumReader<T>> readers = new ConcurrentHashMap<>();
  private final byte[] singleObjectHeader;
  private final Map<Long, Schema> byFingerprint = new ConcurrentHashMap<>();

  private AvroCodec(T example) {
    schema = example.getSchema();
    model = example.getSpecificData();
    // Generated code writes the records that have no union, several times as fast.
    model.setCustomCoders(true);
    writer = new EventAwareWriter<>(schema, model);
    long fingerprint = SchemaNormalization.parsingFingerprint64(schema);
    singleObjectHeader =
        ByteBuffer.allocate(SINGLE_OBJECT.length + Long.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put(SINGLE_OBJECT)
            .putLong(fingerprint)
            .array();
    byFingerprint.put(fingerprint, schema);
  }

  /** For a container file, which brings its own schema. It has the limits that topics have. */
  public static <R extends SpecificRecordBase> DatumReader<R> containerReader(Class<R> type) {
    return new SpecificDatumReader<>(type);
  }

  public byte[] encode(T value) {
    return encode(singleObjectHeader, value);
  }

  /**
   * Reads a value.
   *
   * @throws SerializationException if the bytes are no known version of this schema
   */
  public T decode(byte[] bytes) {
    return decode(versionOf(bytes), bytes, singleObjectHeader.length);
  }

  /** Writes values to a file: one header, each value after a {@code true}, and a {@code false}. */
  public void writeSequence(Iterable<T> values, OutputStream out) throws IOException {
    Encoder encoder = EncoderFactory.get().binaryEncoder(out, null);
    encoder.writeFixed(singleObjectHeader);
    for (T value : values) {
      encoder.writeBoolean(true);
      writer.write(value, encoder);
    }
    encoder.writeBoolean(false);
    encoder.flush();
  }

  /**
   * Reads what {@link #writeSequence} wrote and no further, with one value in memory at a time.
   * Damaged bytes may cause any runtime exception.
   */
  public void readSequence(InputStream in, Consumer<T> each) throws IOException {
    Schema version = versionOf(in.readNBytes(singleObjectHeader.length));
    DatumReader<T> reader = readers.computeIfAbsent(version, this::readerOf);
    Decoder decoder = DecoderFactory.get().directBinaryDecoder(in, null);
    while (decoder.readBoolean()) {
      each.accept(reader.read(null, decoder));
    }
  }

  /** The version of the schema that the header at the start of these bytes names. */
  private Schema versionOf(byte[] bytes) {
    int start = singleObjectHeader.length;
    if (bytes.length < start || bytes[0] != SINGLE_OBJECT[0] || bytes[1] != SINGLE_OBJECT[1]) {
      throw unreadable(new IOException("it has no header of Avro's single-object encoding"));
    }
    long fingerprint =
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(SINGLE_OBJECT.length);
    Schema version = byFingerprint.computeIfAbsent(fingerprint, this::versionWith);
    if (version == null) {
      throw unreadable(new IOException("no known schema has the fingerprint " + fingerprint));
    }
    return version;
  }

  /** The bare body, behind the header of its framing. */
  public byte[] encode(byte[] header, T value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
    bytes.writeBytes(header);
    try {
      Encoder body = EncoderFactory.get().binaryEncoder(bytes, null);
      writer.write(value, body);
      body.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** A bare body that begins at {@code start}, and was written by some version of the schema. */
  public T decode(Schema version, byte[] bytes, int start) {
    try {
      Decoder body = DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null);
      return readers.computeIfAbsent(version, this::readerOf).read(null, body);
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
  }

  private DatumReader<T> readerOf(Schema version) {
    return new SpecificDatumReader<>(version, schema, model);
  }

  private SerializationException unreadable(Exception why) {
    return new SerializationException("not a readable " + schema.getName() + ": " + why, why);
  }

  public Schema schema() {
    return schema;
  }

  /** Every stored version of the schema, oldest first. */
  List<Schema> versions() {
    List<Schema> versions = new ArrayList<>();
    while (true) {
      String name = "versions/%s.%d.avsc".formatted(schema.getName(), versions.size() + 1);
      try (InputStream text = AvroCodec.class.getResourceAsStream(name)) {
        if (text == null) {
          return versions;
        }
        versions.add(new Schema.Parser().parse(text));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private @Nullable Schema versionWith(long fingerprint) {
    return versions().stream()
        .filter(version -> SchemaNormalization.parsingFingerprint64(version) == fingerprint)
        .findFirst()
        .orElse(null);
  }
}
