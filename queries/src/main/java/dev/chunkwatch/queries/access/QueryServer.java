package dev.chunkwatch.queries.access;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.index.SiteIndex;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers commands from an index. Only the owner of the socket's folder can connect. */
final class QueryServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(QueryServer.class);

  /** Each has a thread. Further commands are turned away, and read Kafka themselves. */
  private static final int MAX_CONNECTIONS = 512;

  private final SiteIndex index;
  private final @Nullable HostedCalls calls;
  private final byte[] identity;
  private final Path socket;
  private final ServerSocketChannel server;
  private final Set<SocketChannel> connections = ConcurrentHashMap.newKeySet();

  /**
   * Listens in a folder that no other process serves, and makes that folder owner-only.
   *
   * @throws IOException also if the path is too long for a socket, at about 100 bytes
   */
  QueryServer(KafkaCluster kafka, SiteIndex index, Path folder, @Nullable HostedCommand hosted)
      throws IOException {
    this.index = index;
    calls =
        hosted == null ? null : new HostedCalls(hosted, index, Runtime.getRuntime().maxMemory());
    identity = QueryProtocol.identity(kafka);
    socket = socketIn(folder);
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
    Files.deleteIfExists(socket);
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      server.bind(UnixDomainSocketAddress.of(socket), MAX_CONNECTIONS);
    } catch (IOException e) {
      server.close();
      throw e;
    }
    startThread(this::accept);
  }

  static Path socketIn(Path folder) {
    return folder.resolve("socket");
  }

  @Override
  public void close() throws IOException {
    server.close();
    for (SocketChannel connection : connections) {
      connection.close();
    }
    Files.deleteIfExists(socket);
  }

  private void accept() {
    try (server) {
      while (true) {
        SocketChannel connection = server.accept();
        connections.add(connection);
        if (connections.size() > MAX_CONNECTIONS || !startThread(() -> serve(connection))) {
          connections.remove(connection);
          connection.close();
        }
      }
    } catch (ClosedChannelException e) {
      // The server has been closed.
    } catch (IOException e) {
      LOG.warn("{} has failed, so commands will read Kafka themselves: {}", socket, e.getMessage());
    }
  }

  /** Returns false if the user may start no more threads. */
  private static boolean startThread(Runnable work) {
    Thread thread = new Thread(work, "query-server");
    thread.setDaemon(true);
    try {
      thread.start();
      return true;
    } catch (OutOfMemoryError e) {
      return false;
    }
  }

  private void serve(SocketChannel connection) {
    try (connection) {
      var in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(connection)));
      var out =
          new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(connection)));
      byte[] claimed = QueryProtocol.readBytes(in);
      if (calls != null && calls.accepts(claimed)) {
        calls.answer(in, out);
      } else if (MessageDigest.isEqual(identity, claimed)) {
        switch (in.read()) {
          case QueryProtocol.READ -> stream(readQuery(in), in, out);
          case QueryProtocol.APPEND -> append(in, out);
          default -> throw new IOException("the request is of no known kind");
        }
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      LOG.debug("a command was not answered", e);
    } finally {
      connections.remove(connection);
    }
  }

  private static RecordQuery<?> readQuery(DataInputStream in) throws IOException {
    RecordType<?> type = RecordType.ALL.get(in.readUnsignedByte());
    int count = in.readInt();
    List<String> terms = QueryProtocol.readTexts(in, count);
    return count == QueryProtocol.ALL_TERMS ? RecordQuery.all(type) : RecordQuery.of(type, terms);
  }

  private void stream(RecordQuery<?> query, DataInputStream in, DataOutputStream out)
      throws IOException {
    SiteIndex.EncodedReader reader = index.openEncoded(query);
    do {
      Map<Integer, Long> offsets = reader.catchUp(encoded -> writeRecord(out, encoded));
      out.write(QueryProtocol.END);
      out.writeInt(offsets.size());
      for (Map.Entry<Integer, Long> offset : offsets.entrySet()) {
        out.writeInt(offset.getKey());
        out.writeLong(offset.getValue());
      }
      out.flush();
    } while (in.read() == QueryProtocol.MORE);
  }

  private static void writeRecord(DataOutputStream out, byte[] encoded) {
    try {
      out.write(QueryProtocol.RECORD);
      QueryProtocol.writeBytes(out, encoded);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void append(DataInputStream in, DataOutputStream out)
      throws IOException, InterruptedException {
    int count = in.readInt();
    List<Map.Entry<String, Object>> requests = new ArrayList<>();
    while (requests.size() < count) {
      String key = QueryProtocol.readText(in);
      Object body = AvroCodec.EVENTS.decode(QueryProtocol.readBytes(in)).getBody();
      if (!RecordSource.REQUESTS.contains(body.getClass())) {
        throw new IOException("a command may not append a " + body.getClass().getSimpleName());
      }
      requests.add(Map.entry(key, body));
    }
    index.append(requests);
    out.write(QueryProtocol.END);
    out.flush();
  }
}
