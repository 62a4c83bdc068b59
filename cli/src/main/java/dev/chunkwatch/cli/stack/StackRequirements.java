package dev.chunkwatch.cli.stack;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.terminal.Refusal;
import java.lang.management.ManagementFactory;
import java.util.Optional;

/**
 * Refuses to start a stack that lacks disk space, threads or open files. It would fail half way,
 * and use up all the user's threads meanwhile.
 */
final class StackRequirements {
  /** Beyond those of the JVM. */
  private static final int THREADS = 80;

  private static final int DESCRIPTORS = 256;

  private StackRequirements() {}

  static void check(DataFolder data) {
    Optional<String> full = FailureReporter.fullDataFolder(data.path());
    if (full.isPresent()) {
      throw new Refusal(full.get());
    }
    int threads = Jvm.freeTasks();
    if (threads < THREADS) {
      throw lack(THREADS + " more threads, and only " + threads + " may start", "-u");
    }
    if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
        && system.getMaxFileDescriptorCount() < DESCRIPTORS) {
      throw lack(DESCRIPTORS + " open files", "-n");
    }
  }

  private static Refusal lack(String need, String flag) {
    return new Refusal(
        "the embedded stack needs %s; raise ulimit %s, or set CHUNKWATCH_KAFKA_CONFIG"
            .formatted(need, flag));
  }
}
