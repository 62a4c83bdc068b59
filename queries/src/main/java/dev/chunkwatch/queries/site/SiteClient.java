package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.access.SocketConnection;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.index.EncodedRecord;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.site.SiteProtocol.Kind;
import dev.chunkwatch.queries.site.SiteProtocol.Message;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;

/** Asks the agent of a site's folder. It needs no Kafka credential, and any thread may use it. */
public final class SiteClient implements RecordSource {
  /** A working agent says so every few seconds. */
  private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(30);

  /** How long to try an agent that has never answered, and one that is busy or restarting. */
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(3);

  private static final Duration RESTART_TIMEOUT = Duration.ofMinutes(2);

  /** A pause between tries or polls doubles while nothing comes of them. */
  private static final Duration MIN_PAUSE = Duration.ofMillis(10);

  private static final Duration MAX_PAUSE = Duration.ofMillis(400);

  private final Path socket;
  private volatile boolean hasAnswered;

  /** Takes the records of one try at a question. A later try gives them again. */
  interface Receiver {
    void accept(byte[] record) throws IOException;

    default void restart() throws IOException {}
  }

  /** Reads a question's result. */
  interface Result<R> {
    R readFrom(DataInputStream in) throws IOException;
  }

  public SiteClient(Path site) {
    socket = SiteProtocol.socketIn(site);
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return new SiteStream<>(query, handler);
  }

  /** A request that is repeated after a lost answer has the same effect as one. */
  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies) {
    Message requests =
        out -> {
          out.writeInt(keysAndBodies.size());
          for (Map.Entry<String, ?> request : keysAndBodies) {
            SiteProtocol.writeText(out, request.getKey());
            SiteProtocol.writeBytes(out, AvroCodec.EVENTS.encode(new Envelope(request.getValue())));
          }
        };
    ask(Kind.APPEND, requests, in -> true);
  }

  /** The caller's part of the event log. */
  public EventLog eventLog() {
    return new SiteEventLog(this);
  }

  /** Who the agent takes this process for. */
  public Viewer viewer() {
    return ask(
        Kind.WHO, Message.EMPTY, in -> new Viewer(SiteProtocol.readText(in), in.readBoolean()));
  }

  /** The caller's personal link to the console. */
  public String link() {
    return ask(Kind.LINK, Message.EMPTY, SiteProtocol::readText);
  }

  <R> R ask(Kind kind, Message question, Result<R> result) {
    return ask(kind, question, record -> {}, result);
  }

  /** Tries until the agent answers, or has been away for too long. */
  <R> R ask(Kind kind, Message question, Receiver records, Result<R> result) {
    Instant firstFailure = null;
    for (Duration pause = MIN_PAUSE; ; pause = longer(pause)) {
      try {
        return result.readFrom(askOnce(kind, question, records));
      } catch (IOException e) {
        firstFailure = Objects.requireNonNullElseGet(firstFailure, MonotonicClock::now);
        if (MonotonicClock.hasPassed(
            firstFailure.plus(hasAnswered ? RESTART_TIMEOUT : FIRST_TIMEOUT))) {
          throw new QueryException(
              "the site's agent does not answer at %s (%s); have an administrator check chunkwatch-site"
                  .formatted(socket, Objects.requireNonNullElse(e.getMessage(), "no answer")),
              e);
        }
        LockSupport.parkNanos(pause.toNanos());
      }
    }
  }

  private DataInputStream askOnce(Kind kind, Message question, Receiver records)
      throws IOException {
    byte[] bytes = question.bytes();
    if (bytes.length > SiteProtocol.MAX_BYTES) {
      throw new QueryException("the question names too many files for the site's agent");
    }
    records.restart();
    try (SocketConnection agent = new SocketConnection(socket, SILENCE_TIMEOUT)) {
      // Another user's server could make a gate pass.
      String owner = SiteProtocol.peerOf(agent.channel).getName();
      if (!owner.equals("root")) {
        throw new QueryException(
            "%s is served by %s and not by root, so it is no site's agent"
                .formatted(socket, owner));
      }
      send(agent, kind, bytes);
      return receive(agent.in, records);
    }
  }

  private static void send(SocketConnection agent, Kind kind, byte[] question) {
    try {
      agent.out.write(SiteProtocol.VERSION);
      agent.out.write(kind.code);
      SiteProtocol.writeBytes(agent.out, question);
      agent.out.flush();
    } catch (IOException e) {
      // An agent that hangs up early has first said why.
    }
  }

  private DataInputStream receive(DataInputStream in, Receiver records) throws IOException {
    while (true) {
      int tag = in.readUnsignedByte();
      hasAnswered = true;
      switch (tag) {
        case SiteProtocol.WORKING -> {}
        case SiteProtocol.RECORD ->
            records.accept(SiteProtocol.readBytes(in, SiteProtocol.MAX_BYTES));
        case SiteProtocol.END -> {
          byte[] result = SiteProtocol.readBytes(in, SiteProtocol.MAX_BYTES);
          return new DataInputStream(new ByteArrayInputStream(result));
        }
        case SiteProtocol.FAILED -> throw new QueryException(SiteProtocol.readText(in));
        case SiteProtocol.BUSY -> throw new IOException("it has too many of your questions");
        default -> throw new ProtocolException("its answer makes no sense");
      }
    }
  }

  private static Duration longer(Duration pause) {
    return Collections.min(List.of(pause.multipliedBy(2), MAX_PAUSE));
  }

  /** Asks again and again for what follows the offsets that it has reached. */
  private final class SiteStream<T extends SpecificRecordBase> implements RecordStream {
    private final RecordQuery<T> query;
    private final Consumer<TopicRecord<T>> handler;

    /** Empty until an answer has come in full. */
    private final Map<Integer, Long> offsets = new HashMap<>();

    /** By partition, the last offset that the handler got. */
    private final Map<Integer, Long> delivered = new HashMap<>();

    private Duration pause = MIN_PAUSE;

    SiteStream(RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
      this.query = query;
      this.handler = handler;
    }

    @Override
    public void catchUp() {
      offsets.putAll(ask(Kind.READ, this::writeQuestion, this::deliver, SiteProtocol::readNumbers));
    }

    @Override
    public void poll() {
      LockSupport.parkNanos(pause.toNanos());
      pause = longer(pause);
      try {
        offsets.putAll(
            SiteProtocol.readNumbers(askOnce(Kind.READ, this::writeQuestion, this::deliver)));
      } catch (IOException | QueryException outage) {
        // The caller polls again, until its own deadline.
      }
    }

    @Override
    public void close() {}

    private void writeQuestion(DataOutput out) throws IOException {
      SiteProtocol.writeQuery(out, query);
      SiteProtocol.writeNumbers(out, offsets);
    }

    private void deliver(byte[] encoded) {
      TopicRecord<T> record = EncodedRecord.decode(query.type().codec(), encoded);
      // The first answer from a compacted topic may go back, to find a key that it has missed.
      boolean ordered = !offsets.isEmpty() || !query.type().isCompacted();
      if (!ordered || record.offset() > delivered.getOrDefault(record.partition(), -1L)) {
        handler.accept(record);
        delivered.put(record.partition(), record.offset());
        pause = MIN_PAUSE;
      }
    }
  }
}
