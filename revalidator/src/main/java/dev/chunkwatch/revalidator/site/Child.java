package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One process that reads as one user. That user controls it, so each pipe has a thread of its own,
 * and no method waits for it.
 */
final class Child {
  /** With its key, an answer must fit in one of Kafka's records. */
  private static final int MAX_ANSWER_BYTES = 1_000_000;

  private static final int MAX_KEY_BYTES = 1 << 14;
  private static final int MAX_COMPLAINT_BYTES = 200;

  private final long startedAt = System.nanoTime();
  private final BlockingQueue<Assignment> unsent = new LinkedBlockingQueue<>();
  private final Thread feeder;
  private volatile long heardAt = startedAt;
  private volatile String complaint = "";
  private @Nullable Process process;
  private @Nullable String ending;

  /** Does things as a user. */
  interface Starter {
    /** Starts a child. */
    Process start(String user) throws IOException, InterruptedException;

    /** Whether a user who has a child can open the path, or see that nothing is there. */
    boolean isOpenTo(String user, String path) throws IOException, InterruptedException;
  }

  /** Starts it. {@code answers} gets whatever it sends, unchecked. */
  Child(Starter starter, String user, BiConsumer<Key, Object> answers) {
    feeder = daemon(() -> startAndFeed(starter, user, answers));
    feeder.start();
  }

  void give(Assignment assignment) {
    unsent.add(assignment);
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - startedAt);
  }

  Duration silence() {
    return Duration.ofNanos(System.nanoTime() - heardAt);
  }

  /** Why it has ended; null while it runs. */
  synchronized @Nullable String ending() {
    return ending;
  }

  /** Kills it. The first reason is kept. */
  synchronized void end(String why) {
    ending = ending == null ? why : ending;
    feeder.interrupt();
    if (process != null) {
      // Process.destroy would also close the pipes, and wait for a thread that is blocked on one.
      process.toHandle().destroyForcibly();
    }
  }

  private void startAndFeed(Starter starter, String user, BiConsumer<Key, Object> answers) {
    try {
      Process started = starter.start(user);
      synchronized (this) {
        process = started;
        if (ending != null) {
          end(ending);
        }
      }
      daemon(() -> noteComplaints(started)).start();
      daemon(() -> listen(started, answers)).start();
      feed(started);
    } catch (IOException e) {
      end(String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      // It was ended.
    }
  }

  private void feed(Process started) throws InterruptedException {
    try (var out = new DataOutputStream(started.getOutputStream())) {
      while (true) {
        Assignment next = unsent.take();
        try {
          next.pages.forEach(page -> write(out, next.key, page));
        } catch (IOException e) {
          // The request was replaced, or else the child reports that its pages are missing.
        }
        write(out, next.key, next.request.getBody());
      }
    } catch (IOException | UncheckedIOException e) {
      // It has ended, and the listener finds out how.
    }
  }

  private static void write(DataOutputStream out, Key key, Object body) {
    try {
      Frames.write(out, AvroCodec.REQUESTS.encode(new Request(body, null, null, key.toString())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void listen(Process started, BiConsumer<Key, Object> answers) {
    try (var in = new DataInputStream(started.getInputStream())) {
      while (ending() == null) {
        byte[] key = Frames.read(in, MAX_KEY_BYTES);
        heardAt = System.nanoTime();
        if (key.length > 0) {
          Envelope answer = AvroCodec.EVENTS.decode(Frames.read(in, MAX_ANSWER_BYTES));
          answers.accept(Key.parse(new String(key, StandardCharsets.UTF_8)), answer.getBody());
        }
      }
    } catch (EOFException e) {
      end("its reader ended" + howItEnded(started));
    } catch (IOException | RuntimeException e) {
      end("its reader gave no usable answer");
    }
  }

  private String howItEnded(Process started) {
    try {
      return started.waitFor(1, TimeUnit.SECONDS)
          ? " with status " + started.exitValue() + complaint
          : "";
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return "";
    }
  }

  /** Keeps the start of what it says, which tells why it cannot start, and drops the rest. */
  private void noteComplaints(Process started) {
    try (InputStream errors = started.getErrorStream()) {
      byte[] start = new byte[MAX_COMPLAINT_BYTES];
      int length = errors.read(start);
      if (length > 0) {
        String text = new String(start, 0, length, StandardCharsets.UTF_8);
        complaint = " (" + text.replaceAll("[^ -~]", " ").strip() + ")";
      }
      errors.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      // It has ended.
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "chunkwatch-child");
    thread.setDaemon(true);
    return thread;
  }
}
