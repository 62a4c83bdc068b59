package dev.chunkwatch.revalidator.suspension;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Tells whether a silent node's writers are suspended: from /proc if they run here, or else from
 * the scheduler.
 */
public final class SuspensionCheck {
  private static final Path PROC = Path.of("/proc");
  private static final Path CGROUPS = Path.of("/sys/fs/cgroup");

  private final SchedulerClient scheduler = new SchedulerClient();

  public Suspension of(List<Writer> writers) throws InterruptedException {
    List<Writer> here = writers.stream().filter(SuspensionCheck::isVisibleHere).toList();
    if (!here.isEmpty()) {
      return here.stream().anyMatch(writer -> isFrozen(writer.getPid()))
          ? Suspension.SUSPENDED
          : Suspension.NOT_SUSPENDED;
    }
    Writer asked = writers.stream().filter(Writer::getAgentInJob).findFirst().orElse(null);
    return asked == null || asked.getSchedulerJob() == null
        ? Suspension.UNKNOWN
        : scheduler.ask(asked.getSchedulerJob(), JobId.of(asked).namedCluster());
  }

  /** Process 1 is the test for hidepid, which hides other users' processes. */
  private static boolean isVisibleHere(Writer writer) {
    try {
      return read(PROC.resolve("sys/kernel/random/boot_id")).strip().equals(writer.getBootId())
          && Files.getAttribute(PROC.resolve("self/ns/pid"), "unix:ino")
              .equals(writer.getPidNamespace())
          && Files.isReadable(PROC.resolve("1/stat"));
    } catch (IOException e) {
      return false;
    }
  }

  /** Whether the process is stopped by a signal, or its control group (v1 or v2) is frozen. */
  private static boolean isFrozen(int pid) {
    Path process = PROC.resolve(Integer.toString(pid));
    return read(process.resolve("status")).matches("(?s).*\nState:\t[Tt].*")
        || read(process.resolve("cgroup")).lines().anyMatch(SuspensionCheck::isFrozenGroup);
  }

  /** A line is {@code ID:CONTROLLERS:PATH}, with no controllers in version 2. */
  private static boolean isFrozenGroup(String line) {
    String[] fields = line.split(":", 3);
    if (fields.length < 3) {
      return false;
    } else if (fields[1].equals("freezer")) {
      // FREEZING or FROZEN, as opposed to THAWED.
      return read(Path.of(CGROUPS + "/freezer", fields[2], "freezer.state")).startsWith("F");
    }
    return fields[1].isEmpty()
        && List.of(CGROUPS, CGROUPS.resolve("unified")).stream()
            .anyMatch(
                root -> read(Path.of(root + fields[2], "cgroup.events")).contains("frozen 1"));
  }

  /** Empty if it cannot be read. */
  private static String read(Path file) {
    try {
      return Files.readString(file, ISO_8859_1);
    } catch (IOException e) {
      return "";
    }
  }
}
