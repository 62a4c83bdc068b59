package dev.chunkwatch.journal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What {@code /proc/PID/stat} says of a process; see proc_pid_stat(5).
 *
 * @param zombie whether every thread has ended and the parent has not reaped it yet
 * @param waitStatus how a zombie ended, as {@code waitpid} will report it
 */
public record ProcessStat(long startTicks, boolean zombie, int waitStatus, long residentPages) {
  private static final int STATE = 3;
  private static final int THREADS = 20;
  private static final int START_TIME = 22;
  private static final int RSS = 24;
  private static final int EXIT_CODE = 52;

  /**
   * Empty if there is no such process.
   *
   * @throws IOException if that cannot be determined, as when this process is out of descriptors
   */
  public static Optional<ProcessStat> of(long pid) throws IOException {
    byte[] line = new byte[1200];
    try (InputStream in = new FileInputStream("/proc/" + pid + "/stat")) {
      return Optional.of(parse(new String(line, 0, in.read(line), ISO_8859_1)));
    } catch (IOException e) {
      if (Files.exists(Path.of("/proc/" + pid))) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** Whether there is no process with that pid, or only a zombie. */
  public static boolean hasEnded(long pid) throws IOException {
    return of(pid).filter(stat -> !stat.zombie()).isEmpty();
  }

  /** The kernel's id for this boot, within which pids and start times can be compared. */
  public static String bootId() throws IOException {
    return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
  }

  /** This host's name, without a look-up that could block. */
  public static String hostName() throws IOException {
    return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
  }

  /** The inode of this process's pid namespace. */
  public static long pidNamespace() throws IOException {
    return (Long) Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino");
  }

  static ProcessStat parse(String line) {
    // The program's name, field 2, may hold spaces and brackets.
    String[] fields = line.substring(line.lastIndexOf(')') + 2).strip().split(" ", -1);
    // A process whose first thread has exited shows as a zombie while its other threads still run.
    boolean zombie = "ZX".contains(fields[0]) && Long.parseLong(fields[THREADS - STATE]) <= 1;
    return new ProcessStat(
        Long.parseLong(fields[START_TIME - STATE]),
        zombie,
        Integer.parseInt(fields[EXIT_CODE - STATE]),
        Long.parseLong(fields[RSS - STATE]));
  }
}
