package dev.chunkwatch.queries.site;

import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.access.Operators;
import dev.chunkwatch.queries.access.SocketConnection;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.QueryException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens in a site's folder, where every user can connect. Nothing that they send is trusted, and
 * the kernel says who they are.
 */
public final class SiteServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SiteServer.class);

  /** For a whole question to arrive, and for a caller to take more of an answer. */
  private static final Duration CALLER_TIMEOUT = Duration.ofSeconds(10);

  private static final Duration TICK = Duration.ofSeconds(2);
  private static final Duration ACCEPT_PAUSE = Duration.ofMillis(100);
  private static final int BACKLOG = 4096;

  private final Path site;
  private final SiteAnswers answers;
  private final ServerSocketChannel server;
  private final Turns turns = new Turns();
  private final Set<Reply> replies = ConcurrentHashMap.newKeySet();

  /**
   * Starts to answer, in a folder that no other agent serves.
   *
   * @param kafka gives the cluster by the client file as it is now
   * @param links gives a viewer's link to the console, or throws a {@link QueryException}
   */
  public SiteServer(
      Path site, Supplier<KafkaCluster> kafka, Operators operators, Function<Viewer, String> links)
      throws IOException {
    this.site = site;
    answers = new SiteAnswers(new SharedReaders(kafka), operators, links, ProcessStat.hostName());
    server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      listen();
    } catch (IOException e) {
      server.close();
      throw e;
    }
    startThread(this::accept);
    startThread(this::tick);
  }

  /** Leaves the socket's file, by which commands know that this node belongs to a site. */
  @Override
  public void close() throws IOException {
    server.close();
  }

  private void listen() throws IOException {
    Path draft = site.resolve(".new");
    Files.deleteIfExists(draft);
    server.bind(UnixDomainSocketAddress.of(draft), BACKLOG);
    Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-"));
    Files.move(draft, SiteProtocol.socketIn(site), StandardCopyOption.ATOMIC_MOVE);
  }

  private void accept() {
    while (server.isOpen()) {
      try {
        admit(server.accept());
      } catch (IOException e) {
        LOG.debug("a connection was not accepted", e);
        LockSupport.parkNanos(ACCEPT_PAUSE.toNanos());
      }
    }
  }

  private void admit(SocketChannel channel) throws IOException {
    SocketConnection caller = new SocketConnection(channel, CALLER_TIMEOUT);
    boolean served = false;
    try {
      UserPrincipal user = SiteProtocol.peerOf(channel);
      Turns.Place place = turns.admit(user.getName()).orElse(null);
      if (place != null) {
        served = startThread(() -> serve(caller, user, place));
        if (!served) {
          place.close();
        }
      }
    } finally {
      if (!served) {
        caller.offer(SiteProtocol.BUSY);
        caller.close();
      }
    }
  }

  private void serve(SocketConnection caller, UserPrincipal user, Turns.Place place) {
    Reply reply = new Reply(caller);
    try (caller;
        place) {
      try {
        answer(caller, user, place, reply);
      } catch (QueryException e) {
        reply.fail(String.valueOf(e.getMessage()));
      } catch (UncheckedIOException e) {
        throw Objects.requireNonNull(e.getCause());
      } catch (ProtocolException | RuntimeException e) {
        LOG.debug("a question of {} could not be used", user.getName(), e);
        reply.fail("the site's agent cannot answer that question: " + e.getMessage());
      }
    } catch (IOException | InterruptedException e) {
      LOG.debug("{} was not answered", user.getName(), e);
    } finally {
      replies.remove(reply);
    }
  }

  private void answer(SocketConnection caller, UserPrincipal user, Turns.Place place, Reply reply)
      throws IOException, InterruptedException {
    caller.limitReading();
    int version = caller.in.readUnsignedByte();
    if (version == SiteProtocol.MAKE_SPOOL) {
      makeSpool(user);
      reply.end(SiteProtocol.Message.EMPTY);
      return;
    } else if (version != SiteProtocol.VERSION) {
      throw new QueryException(
          "the site's agent is of another release than this command; use the site's installation");
    }
    SiteProtocol.Kind kind = SiteProtocol.Kind.of(caller.in.readUnsignedByte());
    int length = SiteProtocol.readSize(caller.in, SiteProtocol.MAX_BYTES);
    replies.add(reply);
    place.awaitRoom(length);
    caller.limitReading();
    byte[] question = caller.in.readNBytes(length);
    if (question.length < length) {
      throw new EOFException();
    }
    place.awaitTurn();
    var in = new DataInputStream(new ByteArrayInputStream(question));
    reply.end(answers.answer(user.getName(), kind, in, reply));
  }

  /** Does what a job's prolog does, for a user outside any job. */
  private synchronized void makeSpool(UserPrincipal user) throws IOException {
    // A spool is named by its user's id, which Java gives only as the owner of a file. The draft is
    // inside a folder of root's, so that the user can leave nothing in it.
    Path drafts = Files.createTempDirectory(site, "draft");
    Path draft = drafts.resolve("spool");
    try {
      Files.createDirectory(draft);
      Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rwx------"));
      Files.setOwner(draft, user);
      Path spool = site.resolve(Files.getAttribute(draft, "unix:uid").toString());
      if (!Files.exists(spool, LinkOption.NOFOLLOW_LINKS)) {
        Files.move(draft, spool, StandardCopyOption.ATOMIC_MOVE);
      }
    } finally {
      Files.deleteIfExists(draft);
      Files.delete(drafts);
    }
  }

  private void tick() {
    while (server.isOpen()) {
      LockSupport.parkNanos(TICK.toNanos());
      replies.forEach(Reply::showWork);
      answers.closeIdleReaders();
    }
  }

  /** Returns false if no more threads can be started. */
  private static boolean startThread(Runnable work) {
    Thread thread = new Thread(work, "site-socket");
    thread.setDaemon(true);
    try {
      thread.start();
      return true;
    } catch (OutOfMemoryError e) {
      return false;
    }
  }
}
