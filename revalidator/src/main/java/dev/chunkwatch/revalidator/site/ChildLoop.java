package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.queue.DaemonPools;
import dev.chunkwatch.revalidator.queue.RequestDispatcher;
import dev.chunkwatch.revalidator.routing.Forwarder;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** What the child does: it answers the requests on its input as any revalidator would. */
public final class ChildLoop {
  private static final Duration SIGN_OF_LIFE = Duration.ofSeconds(2);

  /** With no byte read and nothing answered for this long, a mount is taken to be dead. */
  private static final Duration STUCK_AFTER = Duration.ofMinutes(15);

  private final DataOutputStream out;
  private volatile long progressAt = System.nanoTime();

  public ChildLoop(OutputStream out) {
    this.out = new DataOutputStream(new BufferedOutputStream(out));
  }

  /** Returns at the end of the input. */
  @SuppressWarnings("FutureReturnValueIgnored") // The agent notices if the signs of life end.
  public void serve(RevalidatorConfig config, InputStream input) throws IOException {
    ScheduledExecutorService timer = DaemonPools.timer("chunkwatch-alive");
    timer.scheduleWithFixedDelay(this::showLife, 0, SIGN_OF_LIFE.toMillis(), TimeUnit.MILLISECONDS);
    RequestHandler handler =
        new RequestHandler(config).reportingTo(bytes -> progressAt = System.nanoTime());
    DataInputStream in = new DataInputStream(new BufferedInputStream(input));
    DigestPageStore store = new DigestPageStore();
    try (var dispatcher =
        new RequestDispatcher(
            handler,
            config.threads(),
            this::answer,
            Forwarder.NONE,
            RequestDispatcher.Guards.NONE)) {
      DigestPages pages = new DigestPages(store);
      while (true) {
        Request request = AvroCodec.REQUESTS.decode(Frames.read(in, Integer.MAX_VALUE));
        if (request.getBody() instanceof DigestPage page) {
          pages.add(page);
        } else {
          dispatcher.submit(this, Key.parse(request.getKey()), request, pages, () -> {});
          pages = new DigestPages(store);
        }
      }
    } catch (EOFException e) {
      // The agent has gone.
    } finally {
      timer.shutdownNow();
    }
  }

  private void answer(Key key, Envelope answer, Runnable whenSent) {
    progressAt = System.nanoTime();
    write(key.toString().getBytes(StandardCharsets.UTF_8), AvroCodec.EVENTS.encode(answer));
    whenSent.run();
  }

  private void showLife() {
    if (System.nanoTime() - progressAt < STUCK_AFTER.toNanos()) {
      write(new byte[0]);
    }
  }

  private synchronized void write(byte[]... frames) {
    try {
      Frames.write(out, frames);
    } catch (IOException e) {
      // The agent has gone, so the input ends too.
    }
  }
}
