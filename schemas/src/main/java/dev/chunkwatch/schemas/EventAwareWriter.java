package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Event;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecord;

/**
 * Writes the same bytes as Avro's writer, and an {@link Event} several times as fast. Avro
 * generates no code for a record with a large union, and finds the branch by its name.
 */
final class EventAwareWriter<T> extends SpecificDatumWriter<T> {
  private static final ClassValue<Integer> BRANCHES =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> body) {
          return Event.getClassSchema().getField("body").schema().getIndexNamed(body.getName());
        }
      };

  EventAwareWriter(Schema schema, SpecificData model) {
    super(schema, model);
  }

  @Override
  protected void writeRecord(Schema schema, Object datum, Encoder out) throws IOException {
    if (datum instanceof Event event && event.getBody() instanceof SpecificRecord body) {
      out.writeLong(event.getPosition());
      out.writeLong(event.getTime());
      out.writeIndex(BRANCHES.get(body.getClass()));
      super.writeRecord(body.getSchema(), body, out);
    } else {
      super.writeRecord(schema, datum, out);
    }
  }
}
