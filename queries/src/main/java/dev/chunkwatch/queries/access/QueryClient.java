package dev.chunkwatch.queries.access;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.index.EncodedRecord;
import dev.chunkwatch.queries.index.SiteIndex;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A command's source of records. It asks a {@link QueryServer} for as long as one answers, and
 * otherwise reads Kafka. A stream that loses its server continues in Kafka where it stopped.
 */
public final class QueryClient implements RecordSource {
  private static final Logger LOG = LoggerFactory.getLogger(QueryClient.class);

  /** The pause between polls doubles while nothing arrives. */
  private static final Duration MIN_PAUSE = Duration.ofMillis(10);

  private static final Duration MAX_PAUSE = Duration.ofMillis(200);

  private static final Duration TIMEOUT = SiteIndex.CATCH_UP_TIMEOUT.plusSeconds(2);

  private final KafkaSource direct;
  private final List<Path> sockets = new CopyOnWriteArrayList<>();

  /** Tries the servers of these folders in order. A folder need not have one, or exist. */
  public QueryClient(KafkaCluster kafka, List<Path> folders) {
    direct = new KafkaSource(kafka);
    folders.stream().map(QueryServer::socketIn).filter(QueryClient::isOwn).forEach(sockets::add);
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return new ClientStream<>(query, handler);
  }

  @Override
  public HistoryLedger history() {
    return direct.history();
  }

  /** A request that is repeated after a lost answer has the same effect as one. */
  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies)
      throws InterruptedException {
    for (Path socket : sockets) {
      try (SocketConnection server = connect(socket, QueryProtocol.APPEND)) {
        server.out.writeInt(keysAndBodies.size());
        for (Map.Entry<String, ?> request : keysAndBodies) {
          QueryProtocol.writeText(server.out, request.getKey());
          QueryProtocol.writeBytes(
              server.out, AvroCodec.EVENTS.encode(new Envelope(request.getValue())));
        }
        server.out.flush();
        requireEnd(server.in.read());
        return;
      } catch (IOException e) {
        giveUp(socket, e);
      }
    }
    direct.append(keysAndBodies);
  }

  /** Another user's server could make a gate pass. */
  private static boolean isOwn(Path socket) {
    try {
      return Files.getOwner(socket).equals(Files.getOwner(Path.of("/proc/self")));
    } catch (IOException e) {
      return false;
    }
  }

  private SocketConnection connect(Path socket, int request) throws IOException {
    SocketConnection server = new SocketConnection(socket, TIMEOUT);
    QueryProtocol.writeBytes(server.out, QueryProtocol.identity(direct.kafka()));
    server.out.write(request);
    return server;
  }

  private void giveUp(Path socket, IOException why) {
    LOG.debug("{} gave no answer", socket, why);
    sockets.remove(socket);
  }

  private static void requireEnd(int tag) throws IOException {
    if (tag != QueryProtocol.END) {
      throw new EOFException("the answer is incomplete");
    }
  }

  private final class ClientStream<T extends SpecificRecordBase> implements RecordStream {
    private final RecordQuery<T> query;
    private final Consumer<TopicRecord<T>> handler;
    private final Map<Integer, Long> offsets = new HashMap<>();
    private @Nullable SocketConnection server;
    private @Nullable RecordStream inKafka;
    private boolean delivered;
    private Duration pause = MIN_PAUSE;

    ClientStream(RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
      this.query = query;
      this.handler = handler;
    }

    @Override
    public void catchUp() {
      read(RecordStream::catchUp);
    }

    @Override
    public void poll() {
      if (server != null) {
        LockSupport.parkNanos(pause.toNanos());
        pause = Collections.min(List.of(pause.multipliedBy(2), MAX_PAUSE));
      }
      read(RecordStream::poll);
    }

    @Override
    public void close() {
      disconnect();
      if (inKafka != null) {
        inKafka.close();
      }
    }

    private void read(Consumer<RecordStream> otherwise) {
      if (inKafka == null) {
        if (server == null ? askFirst() : askMore(server)) {
          return;
        }
        inKafka = direct.resume(query, offsets, handler);
      }
      otherwise.accept(inKafka);
    }

    private boolean askFirst() {
      for (Path socket : sockets) {
        // Another server would start again from the beginning.
        if (delivered) {
          break;
        }
        try {
          SocketConnection opened = connect(socket, QueryProtocol.READ);
          server = opened;
          writeQuery(opened.out);
          receive(opened);
          return true;
        } catch (IOException e) {
          disconnect();
          giveUp(socket, e);
        }
      }
      return false;
    }

    private boolean askMore(SocketConnection open) {
      try {
        open.out.write(QueryProtocol.MORE);
        receive(open);
        return true;
      } catch (IOException e) {
        LOG.debug("a stream has lost its server", e);
        disconnect();
        return false;
      }
    }

    private void writeQuery(DataOutputStream out) throws IOException {
      Set<String> terms = query.terms();
      out.write(query.type().id());
      out.writeInt(terms == null ? QueryProtocol.ALL_TERMS : terms.size());
      for (String term : terms == null ? Set.<String>of() : terms) {
        QueryProtocol.writeText(out, term);
      }
    }

    private void receive(SocketConnection open) throws IOException {
      open.out.flush();
      int tag;
      while ((tag = open.in.read()) == QueryProtocol.RECORD) {
        TopicRecord<T> record =
            EncodedRecord.decode(query.type().codec(), QueryProtocol.readBytes(open.in));
        delivered = true;
        pause = MIN_PAUSE;
        handler.accept(record);
        // A compacted topic's stored records come in the order of their keys, not their offsets.
        if (!query.type().isCompacted()) {
          offsets.put(record.partition(), record.offset() + 1);
        }
      }
      requireEnd(tag);
      Map<Integer, Long> reached = new HashMap<>();
      for (int left = open.in.readInt(); left > 0; left--) {
        reached.put(open.in.readInt(), open.in.readLong());
      }
      offsets.putAll(reached);
    }

    private void disconnect() {
      if (server != null) {
        server.close();
        server = null;
      }
    }
  }
}
