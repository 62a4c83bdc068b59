package dev.chunkwatch.cli.stack;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.roles.ShutdownScope;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Settings;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs the stack and the agent, if there are none, inside the command that needs them. That is for
 * when threads are scarce: it saves two JVMs, and leaves nothing behind that a job would miss.
 */
public final class InProcessStack implements Closeable {
  /** For the agent to ship its backlog, and for other commands to be done with the stack. */
  private static final Duration MAX_WAIT = Duration.ofMinutes(1);

  private final DataFolder data;
  private final ShutdownScope scope = new ShutdownScope();
  private final boolean hostsStack;

  /** Returns once a stack is ready, and the journals in the spool have been shipped to it. */
  public InProcessStack(DataFolder data, Settings settings)
      throws IOException, InterruptedException {
    this.data = data;
    hostsStack = startStack(settings);
    if (!hostsStack) {
      scope.own(new StackControl(data).use());
    }
    Spool spool = Environment.spool();
    if (Environment.site().isEmpty() && !spool.isRecorded() && Agent.of(spool).isEmpty()) {
      Optional<Agent> agent = Agent.claim(spool);
      if (agent.isPresent()) {
        ship(agent.get(), spool);
      }
    }
  }

  @Override
  public void close() throws IOException {
    try (scope) {
      if (hostsStack) {
        try (FileChannel users = data.lockFile("users")) {
          await(() -> users.tryLock() != null);
        }
      }
    }
  }

  private boolean startStack(Settings settings) throws IOException, InterruptedException {
    try (FileChannel start = data.lockFile("start")) {
      start.lock();
      if (data.live().isPresent()) {
        return false;
      }
      StackRequirements.check(data);
      EmbeddedStack.start(data, settings, 0, null, scope);
      return true;
    }
  }

  private void ship(Agent agent, Spool spool) throws IOException {
    KafkaCluster kafka = data.cluster();
    ShippingLoop rounds = new ShippingLoop(() -> kafka, ShippingLoop.ShutdownMode.CATCH_UP);
    Runnable work =
        () -> {
          try (rounds) {
            agent.serve(rounds, null);
          } catch (IOException | InterruptedException e) {
            throw FailureReporter.halt(e);
          }
        };
    new Thread(work, "chunkwatch-agent").start();
    scope.<AutoCloseable>own(rounds::stop);
    await(() -> rounds.hasCaughtUp(spool));
  }

  private interface Condition {
    boolean holds() throws IOException;
  }

  private static void await(Condition condition) throws IOException {
    Instant limit = MonotonicClock.after(MAX_WAIT);
    while (!condition.holds() && !MonotonicClock.hasPassed(limit)) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
  }
}
