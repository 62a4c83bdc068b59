package dev.chunkwatch.queries.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.KafkaEventLog;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.site.SiteProtocol.Message;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.KafkaException;

/** Answers each kind of question from Kafka, with what its caller may see and do. */
final class SiteAnswers {
  private static final int MAX_REQUESTS = 200_000;
  private static final int MAX_REQUEST_BYTES = 16 << 10;

  private final SharedReaders readers;
  private final BareJobOwners bareJobs;
  private final Operators operators;
  private final Function<Viewer, String> links;
  private final String host;

  SiteAnswers(
      SharedReaders readers, Operators operators, Function<Viewer, String> links, String host) {
    this.readers = readers;
    this.operators = operators;
    this.links = links;
    this.host = host;
    bareJobs = new BareJobOwners(readers);
  }

  /** Sends any records to the reply, and returns the result. */
  Message answer(String user, SiteProtocol.Kind kind, DataInputStream in, Reply reply)
      throws IOException, InterruptedException {
    Viewer viewer = operators.viewer(user);
    try (ReadPermission permission = new ReadPermission(user, host)) {
      Rights rights = new Rights(viewer, bareJobs.forOneQuestion(), permission::canRead);
      return switch (kind) {
        case READ -> read(rights, SiteProtocol.readQuery(in), SiteProtocol.readNumbers(in), reply);
        case APPEND -> append(rights, in);
        case PARTITIONS -> fromLog(SiteAnswers::partitions);
        case PROCESSED -> fromLog(SiteAnswers::processed);
        case EXTENT -> fromLog(log -> extent(log, in.readInt()));
        case SEEK -> fromLog(log -> seek(log, SiteProtocol.readNumbers(in)));
        case EVENTS -> fromLog(log -> events(log, rights, in, reply));
        case WHO -> who(viewer);
        case LINK -> text(links.apply(viewer));
      };
    } catch (KafkaException e) {
      throw new QueryException(readers.kafka().describeFailure(e), e);
    }
  }

  void closeIdleReaders() {
    readers.closeIdle();
  }

  private <T extends SpecificRecordBase> Message read(
      Rights rights, RecordQuery<T> query, Map<Integer, Long> offsets, Reply reply) {
    Consumer<TopicRecord<T>> visible =
        new RecordFilter<>(rights, query, record -> reply.record(query.type().codec(), record));
    Map<Integer, Long> next = readers.read(query, offsets, visible);
    return out -> SiteProtocol.writeNumbers(out, next);
  }

  private Message append(Rights rights, DataInputStream in)
      throws IOException, InterruptedException {
    List<Map.Entry<String, Object>> requests = new ArrayList<>();
    for (int left = SiteProtocol.readSize(in, MAX_REQUESTS); left > 0; left--) {
      String key = new String(SiteProtocol.readBytes(in, MAX_REQUEST_BYTES), UTF_8);
      Object body =
          AvroCodec.EVENTS.decode(SiteProtocol.readBytes(in, MAX_REQUEST_BYTES)).getBody();
      // A few bytes of another type can decode to a large value, so none is kept.
      if (!RecordSource.REQUESTS.contains(body.getClass())) {
        throw new QueryException("a command may not append a " + body.getClass().getSimpleName());
      }
      requests.add(Map.entry(key, body));
    }
    var allowed = new RequestCheck(rights, readers::latest, host).check(requests);
    new KafkaSource(readers.kafka()).append(allowed);
    return Message.EMPTY;
  }

  private interface LogQuestion {
    Message ask(EventLog log) throws IOException;
  }

  private Message fromLog(LogQuestion question) throws IOException {
    try (EventLog log = new KafkaEventLog(readers.kafka())) {
      return question.ask(log);
    }
  }

  private static Message partitions(EventLog log) {
    int count = log.partitions();
    return out -> out.writeInt(count);
  }

  private static Message processed(EventLog log) {
    Optional<Map<Integer, Long>> offsets = log.processed();
    return out -> {
      out.writeBoolean(offsets.isPresent());
      SiteProtocol.writeNumbers(out, offsets.orElse(Map.of()));
    };
  }

  private static Message extent(EventLog log, int partition) throws IOException {
    requireKnown(log, Set.of(partition));
    EventLog.Extent extent = log.extent(partition);
    return out -> {
      out.writeLong(extent.start());
      out.writeLong(extent.end());
    };
  }

  private static Message seek(EventLog log, Map<Integer, Long> millis) throws IOException {
    requireKnown(log, millis.keySet());
    Map<Integer, Instant> times = new HashMap<>();
    millis.forEach((partition, time) -> times.put(partition, Instant.ofEpochMilli(time)));
    Map<Integer, Long> offsets = new HashMap<>();
    Map<Integer, Long> found = new HashMap<>();
    log.seek(times)
        .forEach(
            (partition, position) -> {
              offsets.put(partition, position.offset());
              if (position.time() != null) {
                found.put(partition, position.time().toEpochMilli());
              }
            });
    return out -> {
      SiteProtocol.writeNumbers(out, offsets);
      SiteProtocol.writeNumbers(out, found);
    };
  }

  private static Message events(EventLog log, Rights rights, DataInputStream in, Reply reply)
      throws IOException {
    Set<String> keys = SiteProtocol.readTexts(in);
    int partition = in.readInt();
    requireKnown(log, Set.of(partition));
    var extent =
        new EventLog.Extent(in.readLong(), Math.min(in.readLong(), log.extent(partition).end()));
    EventLog.Cursor cursor = new ScopedLog(log, rights).read(keys, Map.of(partition, extent));
    for (var next = cursor.next(partition); next != null; next = cursor.next(partition)) {
      reply.record(AvroCodec.EVENTS, next);
    }
    return Message.EMPTY;
  }

  private static void requireKnown(EventLog log, Set<Integer> partitions) throws ProtocolException {
    int count = log.partitions();
    if (partitions.stream().anyMatch(number -> number < 0 || number >= count)) {
      throw new ProtocolException("the event log has only " + count + " partitions");
    }
  }

  private static Message who(Viewer viewer) {
    return out -> {
      SiteProtocol.writeText(out, viewer.user());
      out.writeBoolean(viewer.operator());
    };
  }

  private static Message text(String text) {
    return out -> SiteProtocol.writeText(out, text);
  }
}
