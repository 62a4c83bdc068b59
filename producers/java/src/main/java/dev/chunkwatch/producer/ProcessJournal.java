package dev.chunkwatch.producer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalWriter;
import dev.chunkwatch.journal.Spool;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * This process's journal. The job's threads only store to mapped memory, so their entries survive a
 * kill. Every call to the spool's file system is made by a background thread.
 */
final class ProcessJournal {
  private static final System.Logger LOG = System.getLogger("dev.chunkwatch.producer");
  private static final long TIMEOUT_MILLIS = 1000;
  private static final long AGENT_CHECK_MILLIS = 2000;
  private static final int MAX_EARLY_ENTRIES = 10_000;

  private static @Nullable ProcessJournal ofThisProcess;

  private final Map<String, String> environment;
  private final boolean enabled;
  private final AtomicInteger handles = new AtomicInteger();
  private final CompletableFuture<Boolean> journalTried = new CompletableFuture<>();
  private final CompletableFuture<Boolean> agentTried = new CompletableFuture<>();
  private final List<Entry> earlyEntries = new ArrayList<>();
  private long dropped;
  private @Nullable JournalWriter journal;

  private ProcessJournal(Map<String, String> environment, boolean enabled) {
    this.environment = environment;
    this.enabled = enabled;
  }

  static synchronized ProcessJournal ofThisProcess() {
    if (ofThisProcess == null) {
      ProcessJournal made = attempt(() -> isCaptured() ? null : start(System.getenv()));
      ofThisProcess = made != null ? made : new ProcessJournal(Map.of(), false);
    }
    return ofThisProcess;
  }

  private static ProcessJournal start(Map<String, String> environment) {
    ProcessJournal instance = new ProcessJournal(environment, true);
    daemon(instance::maintain).start();
    // A job that ends at once must still leave an agent behind to ship its journal.
    Thread shutdownHook = daemon(() -> awaitBriefly(instance.agentTried));
    attempt(
        () -> {
          Runtime.getRuntime().addShutdownHook(shutdownHook);
          return true;
        });
    awaitBriefly(instance.journalTried);
    return instance;
  }

  /**
   * Whether the capture library is loaded. It sees the same writes, so this process would count as
   * two writers.
   */
  private static boolean isCaptured() throws IOException {
    // Not through a channel, which fails on a thread that the job has interrupted.
    try (InputStream maps = new FileInputStream("/proc/self/maps")) {
      return new String(maps.readAllBytes(), ISO_8859_1).contains("/libchunkwatch.so");
    }
  }

  /** Runs some work and returns null if it fails, since no failure may reach the job. */
  static <T> @Nullable T attempt(Callable<@Nullable T> work) {
    try {
      return work.call();
    } catch (Exception | LinkageError | VirtualMachineError e) {
      LOG.log(System.Logger.Level.DEBUG, "Chunkwatch could not record something", e);
      return null;
    }
  }

  int newHandle() {
    return handles.incrementAndGet();
  }

  TargetLocation locate(Path target) throws IOException {
    String folders = environment.getOrDefault("CHUNKWATCH_SHARED", "");
    return TargetLocation.of(
        target, Arrays.stream(folders.split(":")).filter(f -> !f.isEmpty()).map(Path::of).toList());
  }

  /** Appends the entry, unless it is null. One that cannot be made counts as dropped. */
  void write(Callable<@Nullable Entry> factory) {
    if (enabled && attempt(() -> append(factory.call())) == null) {
      attempt(this::drop);
    }
  }

  private synchronized boolean append(@Nullable Entry entry) {
    if (entry == null) {
      return false;
    } else if (journal != null) {
      journal.append(entry);
      return true;
    }
    return earlyEntries.size() < MAX_EARLY_ENTRIES ? earlyEntries.add(entry) : drop();
  }

  private synchronized boolean drop() {
    if (journal != null) {
      journal.countDropped(1);
    } else {
      dropped++;
    }
    return false;
  }

  /** Makes the journal as soon as the spool allows, and then keeps an agent running. */
  private void maintain() {
    AgentStarter agent = null;
    try {
      while (true) {
        if (agent == null) {
          agent = attempt(this::openJournal);
        }
        journalTried.complete(true);
        if (agent != null) {
          attempt(agent::ensure);
        }
        agentTried.complete(true);
        Thread.sleep(AGENT_CHECK_MILLIS);
      }
    } catch (InterruptedException e) {
      LOG.log(System.Logger.Level.DEBUG, "Chunkwatch will start no more agents");
    }
  }

  private AgentStarter openJournal() throws IOException {
    Spool spool = AgentStarter.chooseSpool(environment);
    spool.prepare();
    // A JVM's own command line is mostly class path.
    String program = ("java " + System.getProperty("sun.java.command", "")).strip();
    JournalWriter opened = JournalWriter.forThisProcess(spool, program, environment);
    opened.allocateOn(Executors.newCachedThreadPool(ProcessJournal::daemon));
    synchronized (this) {
      earlyEntries.forEach(opened::append);
      earlyEntries.clear();
      opened.countDropped(dropped);
      journal = opened;
    }
    return new AgentStarter(spool, environment);
  }

  private static void awaitBriefly(CompletableFuture<Boolean> step) {
    step.copy().completeOnTimeout(false, TIMEOUT_MILLIS, TimeUnit.MILLISECONDS).join();
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "chunkwatch-producer");
    thread.setDaemon(true);
    return thread;
  }
}
