package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Heartbeat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaFormatter;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.util.RandomData;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SchemaVersionsTest {
  static List<AvroCodec<?>> codecs() {
    return List.of(
        AvroCodec.EVENTS,
        AvroCodec.REQUESTS,
        AvroCodec.FILES,
        AvroCodec.JOBS,
        AvroCodec.ALERTS,
        AvroCodec.HEALTH,
        AvroCodec.SILENCES,
        AvroCodec.LOOKUPS,
        AvroCodec.PROGRESS);
  }

  @ParameterizedTest
  @MethodSource("codecs")
  void theCurrentSchemaIsTheLastStoredVersion(AvroCodec<?> codec) throws IOException {
    Path copy = Path.of("target", codec.schema().getName() + ".avsc");
    Files.writeString(copy, SchemaFormatter.format("json", codec.schema()) + "\n");

    assertThat(codec.versions().stream().map(SchemaNormalization::toParsingForm))
        .withFailMessage("The schema has changed: store %s as its next version.", copy)
        .endsWith(SchemaNormalization.toParsingForm(codec.schema()));
  }

  @ParameterizedTest
  @MethodSource("codecs")
  void everyStoredVersionCanBeRead(AvroCodec<?> codec) throws IOException {
    assertThat(codec.versions()).isNotEmpty();
    for (Schema version : codec.versions()) {
      var check = SchemaCompatibility.checkReaderWriterCompatibility(codec.schema(), version);
      assertThat(check.getResult().getIncompatibilities()).isEmpty();
      for (Object value : new RandomData(version, 200, 1)) {
        ByteBuffer bytes = new BinaryMessageEncoder<>(GenericData.get(), version).encode(value);
        byte[] copy = new byte[bytes.remaining()];
        bytes.get(copy);
        assertThat(codec.decode(copy).getSchema()).isEqualTo(codec.schema());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("codecs")
  void everyTypeAndFieldIsDocumented(AvroCodec<?> codec) {
    assertDocumented(codec.schema(), new HashSet<>());
  }

  @Test
  void everyBatchIsReadAsItWasWritten() throws IOException {
    var avro = new BinaryMessageEncoder<Object>(GenericData.get(), Envelope.getClassSchema());
    for (Object value : new RandomData(Envelope.getClassSchema(), 1000, 1)) {
      Envelope envelope = AvroCodec.EVENTS.decode(avro.encode(value).array());
      if (envelope.getBody() instanceof Batch) {
        assertThat(AvroCodec.EVENTS.decode(AvroCodec.EVENTS.encode(envelope))).isEqualTo(envelope);
      }
    }
  }

  @Test
  void bytesThatAreNoRecordAreRefused() {
    Envelope heartbeat = new Envelope(new Heartbeat("node1", "ada", true, 2, null));
    byte[] bytes = AvroCodec.EVENTS.encode(heartbeat);
    byte[] hugeString = Arrays.copyOf(bytes, 16);
    System.arraycopy(new byte[] {-2, -1, -1, -1, 7}, 0, hugeString, 11, 5);

    assertThat(AvroCodec.EVENTS.decode(bytes)).isEqualTo(heartbeat);
    for (byte[] bad : List.of(new byte[0], Arrays.copyOf(bytes, 13), hugeString)) {
      assertThatThrownBy(() -> AvroCodec.EVENTS.decode(bad))
          .isInstanceOf(SerializationException.class);
    }
    assertThatThrownBy(() -> AvroCodec.ALERTS.decode(bytes))
        .isInstanceOf(SerializationException.class);
  }

  private static void assertDocumented(Schema schema, Set<Schema> seen) {
    if (!seen.add(schema)) {
      return;
    }
    switch (schema.getType()) {
      case RECORD -> {
        assertThat(schema.getDoc()).as(schema.getName()).isNotBlank();
        for (Schema.Field field : schema.getFields()) {
          assertThat(field.doc()).as("%s.%s", schema.getName(), field.name()).isNotBlank();
          assertDocumented(field.schema(), seen);
        }
      }
      case ENUM -> assertThat(schema.getDoc()).as(schema.getName()).isNotBlank();
      case UNION -> schema.getTypes().forEach(branch -> assertDocumented(branch, seen));
      case ARRAY -> assertDocumented(schema.getElementType(), seen);
      default -> {}
    }
  }
}
