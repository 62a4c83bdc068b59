package dev.chunkwatch.streams.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;

/**
 * Refuses a row or an output that is too large for Kafka, before anything is stored. Kafka's own
 * refusal comes at the commit, and would fail the same transaction again and again.
 */
public final class RecordSize {
  /** For a key and its value: Kafka's 1 MiB, less room for framing, headers and a user's name. */
  public static final int MAX_BYTES = (1 << 20) - (16 << 10);

  private RecordSize() {}

  static void check(String what, Object key, byte[] value) {
    check(what, key, value.length);
  }

  /** Refuses a key that leaves no room for a value of this size. */
  static void checkKey(Key key, int valueBytes) {
    check("a key's state", key, valueBytes);
  }

  private static void check(String what, Object key, int valueBytes) {
    long bytes = (long) key.toString().getBytes(UTF_8).length + valueBytes;
    if (bytes > MAX_BYTES) {
      throw new IllegalStateException(
          "it would make %s of %d bytes, and at most %d fit".formatted(what, bytes, MAX_BYTES));
    }
  }

  static void check(EngineOutput output) {
    if (output instanceof EngineOutput.Fact fact) {
      check("a fact", fact.key(), AvroCodec.EVENTS.encode(new Envelope(fact.body())));
    } else if (output instanceof EngineOutput.RevalidatorWork work) {
      check("a request", work.key(), AvroCodec.REQUESTS.encode(work.request()));
    } else if (output instanceof EngineOutput.AlertChange change) {
      // Its Avro form is one of the key's rows.
      check("an alert", change.alert().getId(), AlertJson.format(change.alert()).getBytes(UTF_8));
    } else if (output instanceof EngineOutput.FileChange change && change.state() != null) {
      check("a file state", change.key(), AvroCodec.FILES.encode(change.state()));
    } else if (output instanceof EngineOutput.JobChange change && change.body() != null) {
      check("a job record", change.key(), AvroCodec.JOBS.encode(new JobRecord(change.body())));
    } else if (output instanceof EngineOutput.SilenceChange change && change.silence() != null) {
      check("a silence", change.key(), AvroCodec.SILENCES.encode(change.silence()));
    } else if (output instanceof EngineOutput.HealthChange change && change.body() != null) {
      check("a health record", change.key(), AvroCodec.HEALTH.encode(new Health(change.body())));
    }
  }
}
