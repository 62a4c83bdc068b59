package dev.chunkwatch.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/** The node-local, owner-only folder in which writers leave journals for one agent. */
public record Spool(Path folder) {
  /** The variables that writers copy into {@link Entry.Started}, for the agent to interpret. */
  public static final List<String> VARIABLES =
      List.of(
          "CHUNKWATCH_JOB",
          "CHUNKWATCH_CLUSTER",
          "CHUNKWATCH_ARRAY",
          "CHUNKWATCH_EXECUTION",
          "SLURM_JOB_ID",
          "SLURM_ARRAY_JOB_ID",
          "SLURM_ARRAY_TASK_ID",
          "SLURM_ARRAY_TASK_COUNT",
          "SLURM_ARRAY_TASK_MIN",
          "SLURM_ARRAY_TASK_MAX",
          "SLURM_ARRAY_TASK_STEP",
          "SLURM_RESTART_COUNT",
          "SLURM_PROCID",
          "SLURM_NTASKS",
          "PBS_JOBID",
          "PBS_ARRAY_INDEX",
          "PBS_ARRAYID",
          "LSB_JOBID",
          "LSB_JOBINDEX",
          "PMIX_NAMESPACE",
          "OMPI_COMM_WORLD_RANK",
          "OMPI_COMM_WORLD_SIZE",
          "PMIX_RANK",
          "PMI_RANK",
          "PMI_SIZE",
          "PALS_RANKID");

  /** The agent holds a POSIX write lock on the whole of this file, and keeps its pid in it. */
  static final String AGENT_LOCK = "agent.lock";

  /** Where an agent that was started on demand writes its messages. */
  static final String AGENT_LOG = "agent.log";

  /**
   * The default spool is this, the user's id, a dash, and in eight hexadecimal digits the CRC32C of
   * the pid namespace's inode and the values of {@link #DESTINATION_VARIABLES}, each followed by a
   * newline. An agent ships to one Kafka, and cannot see a process outside its container, so each
   * pair needs a spool of its own.
   */
  static final String DEFAULT_PREFIX = "/tmp/chunkwatch-";

  /**
   * A scheduler kills an agent with the allocation that started it, so each allocation has a part
   * of the spool to itself, as has each folder that is recorded to. A part is a folder inside, and
   * a spool in its own right. Its name is this, and in eight hexadecimal digits the CRC32C of the
   * values of {@link #ALLOCATION_VARIABLES} and the recording's folder, each followed by a newline.
   */
  static final String PART_PREFIX = "part-";

  static final List<String> ALLOCATION_VARIABLES =
      List.of("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "LSB_JOBINDEX");

  /** Ends the name of a part that a recorder serves. No agent may serve it. */
  static final String RECORDED_SUFFIX = "-recorded";

  /** A recorder keeps in this file why it cannot write, for as long as it cannot. */
  static final String RECORDER_TROUBLE = "recorder.trouble";

  /** The capture library keeps in this file what it has learnt of file names. */
  static final String NAME_HASHES = "names.hashes";

  /**
   * Ends the name {@code RUN-PID} of a run's roll file, in which its processes leave notes for
   * {@code run}.
   */
  public static final String ROLL_SUFFIX = ".roll";

  static final List<String> DESTINATION_VARIABLES =
      List.of("CHUNKWATCH_KAFKA_CONFIG", "CHUNKWATCH_DATA", "XDG_STATE_HOME");

  private static final Set<PosixFilePermission> FOLDER_MODE =
      PosixFilePermissions.fromString("rwx------");
  private static final Set<PosixFilePermission> FILE_MODE =
      PosixFilePermissions.fromString("rw-------");
  private static final int STICKY = 01000;
  private static final int WRITABLE_BY_OTHERS = 022;
  private static final Pattern PART =
      Pattern.compile(PART_PREFIX + "[0-9a-f]{8}(" + RECORDED_SUFFIX + ")?");

  /** So that no number of files in one user's spool exhausts the heap of a site's agent. */
  private static final int MAX_LISTED = 200_000;

  /** The folder of the site's agent, which holds a spool for each user, named by the user's id. */
  public static Optional<Path> site(Map<String, String> environment) {
    return Optional.ofNullable(environment.get("CHUNKWATCH_SITE"))
        .filter(folder -> !folder.isEmpty())
        .map(folder -> Path.of(folder).toAbsolutePath());
  }

  /**
   * Returns the real path of a site's folder. Refuses one in which a user could create or replace a
   * spool.
   */
  public static Path checkSite(Path site) throws IOException {
    if (!Files.isDirectory(site)) {
      throw new IOException(site + " is no folder; make it as root, with mode 755");
    }
    Path real = site.toRealPath();
    for (Path step = real; step != null; step = step.getParent()) {
      int mode = number(step, "mode");
      boolean safe =
          (mode & WRITABLE_BY_OTHERS) == 0 || (!step.equals(real) && (mode & STICKY) != 0);
      if (number(step, "uid") != 0 || !safe) {
        throw new IOException(
            "users could replace the spools in %s; make %s root's, with mode 755"
                .formatted(site, step));
      }
    }
    return real;
  }

  /** This user's spool at the site, the one that {@code CHUNKWATCH_SPOOL} names, or the default. */
  public static Spool locate(Map<String, String> environment) throws IOException {
    Optional<Path> site = site(environment);
    if (site.isPresent()) {
      return new Spool(site.get().resolve(Integer.toString(ownUid())));
    }
    String named = environment.getOrDefault("CHUNKWATCH_SPOOL", "");
    if (!named.isEmpty()) {
      return new Spool(Path.of(named).toAbsolutePath());
    }
    CRC32C destination = new CRC32C();
    destination.update((ProcessStat.pidNamespace() + "\n").getBytes(UTF_8));
    for (String variable : DESTINATION_VARIABLES) {
      destination.update((environment.getOrDefault(variable, "") + "\n").getBytes(UTF_8));
    }
    return new Spool(
        Path.of("%s%d-%08x".formatted(DEFAULT_PREFIX, ownUid(), destination.getValue())));
  }

  /** Whether this is one allocation's or one recording's part of a spool. */
  public boolean isPart() {
    return folder.getNameCount() > 1 && isPartName(String.valueOf(folder.getFileName()));
  }

  public static boolean isPartName(String name) {
    return PART.matcher(name).matches();
  }

  /** Whether this is a part that no agent may serve. */
  public boolean isRecorded() {
    return isPart() && folder.toString().endsWith(RECORDED_SUFFIX);
  }

  /** The spool that this is a part of, or else this one. */
  public Spool whole() {
    return isPart() ? new Spool(folder.resolveSibling("")) : this;
  }

  /** The part for the allocation that these variables name, or the whole spool outside any. */
  public Spool partFor(Map<String, String> environment) {
    List<String> values =
        ALLOCATION_VARIABLES.stream().map(name -> environment.getOrDefault(name, "")).toList();
    if (values.stream().allMatch(String::isEmpty)) {
      return whole();
    }
    CRC32C checksum = new CRC32C();
    checksum.update((String.join("\n", values) + "\n\n").getBytes(UTF_8));
    return new Spool(whole().folder.resolve("%s%08x".formatted(PART_PREFIX, checksum.getValue())));
  }

  /** The parts that the whole spool has now. */
  public List<Spool> parts() throws IOException {
    List<Spool> parts = new ArrayList<>();
    try (var folders = Files.newDirectoryStream(whole().folder, PART_PREFIX + "*")) {
      folders.forEach(part -> parts.add(new Spool(part)));
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    }
    parts.removeIf(part -> !part.isPart() || !Files.isDirectory(part.folder, NOFOLLOW_LINKS));
    return parts;
  }

  /** The whole spool, and then those of its parts that are for agents to ship. */
  public List<Spool> shippable() throws IOException {
    List<Spool> spools = new ArrayList<>(List.of(whole()));
    parts().stream().filter(part -> !part.isRecorded()).forEach(spools::add);
    return spools;
  }

  /**
   * Makes the folder if need be, and refuses one that another user could have prepared. An empty
   * folder is made private; one with other uses keeps its mode.
   */
  public void prepare() throws IOException {
    // Whoever could write to the whole could put another folder in a part's place.
    if (isPart()) {
      whole().prepare();
    }
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(FOLDER_MODE));
    }
    int linkOwner = number(folder, "uid", NOFOLLOW_LINKS);
    if (number(folder, "uid") != ownUid() || (linkOwner != ownUid() && linkOwner != 0)) {
      throw new IOException(folder + " belongs to another user; set CHUNKWATCH_SPOOL to your own");
    }
    if ((number(folder, "mode") & STICKY) == 0 && isEmpty()) {
      Files.setPosixFilePermissions(folder, FOLDER_MODE);
    }
    if ((number(folder, "mode") & WRITABLE_BY_OTHERS) != 0) {
      throw new IOException(
          "other users can write to " + folder + "; set CHUNKWATCH_SPOOL to a folder of its own");
    }
    // Writing to these must neither reach beyond the spool nor wait for a pipe's reader.
    for (Path file : List.of(agentLock(), agentLog())) {
      if (Files.exists(file, NOFOLLOW_LINKS)
          && (!Files.isRegularFile(file, NOFOLLOW_LINKS) || number(file, "nlink") > 1)) {
        discard(file);
      }
    }
  }

  /** Whether this is a regular file of the spool's owner, and no link to one. */
  public boolean isOwnFile(Path file) {
    try {
      return Files.isRegularFile(file, NOFOLLOW_LINKS)
          && number(file, "uid", NOFOLLOW_LINKS) == number(folder, "uid");
    } catch (IOException e) {
      return false;
    }
  }

  /** Like {@link #isOwnFile}, but it may also be this process's, as those of a site's agent are. */
  public boolean isAgentsFile(Path file) {
    try {
      return isOwnFile(file)
          || (Files.isRegularFile(file, NOFOLLOW_LINKS)
              && number(file, "uid", NOFOLLOW_LINKS) == ownUid()
              && number(file, "nlink", NOFOLLOW_LINKS) == 1);
    } catch (IOException e) {
      return false;
    }
  }

  /** Makes a file that only its owner can read. Fails if anything has that name. */
  public static WritableByteChannel create(Path file) throws IOException {
    return Files.newByteChannel(
        file, Set.of(CREATE_NEW, WRITE), PosixFilePermissions.asFileAttribute(FILE_MODE));
  }

  /**
   * Deletes a file in a spool. A non-empty folder with that name is renamed, since its contents are
   * not ours.
   */
  public static void discard(Path file) throws IOException {
    try {
      Files.deleteIfExists(file);
    } catch (DirectoryNotEmptyException e) {
      Files.move(file, Path.of(file + ".unusable-" + System.nanoTime()), ATOMIC_MOVE);
    }
  }

  public Path agentLock() {
    return folder.resolve(AGENT_LOCK);
  }

  public Path agentLog() {
    return folder.resolve(AGENT_LOG);
  }

  /** Each journal here, with the number of its oldest segment. */
  public Map<JournalName, Integer> journals() throws IOException {
    Map<JournalName, Integer> oldest = new HashMap<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        JournalName.parseSegmentFile(file.getFileName().toString())
            .filter(found -> oldest.size() < MAX_LISTED || oldest.containsKey(found.journal()))
            .ifPresent(found -> oldest.merge(found.journal(), found.segment(), Math::min));
      }
    } catch (NoSuchFileException e) {
      return Map.of();
    }
    return oldest;
  }

  /** The journals here whose writers' pids are no longer in use. */
  public Set<JournalName> endedJournals() throws IOException {
    Set<JournalName> ended = new HashSet<>();
    for (JournalName journal : journals().keySet()) {
      if (ProcessStat.hasEnded(journal.pid())) {
        ended.add(journal);
      }
    }
    return ended;
  }

  /** When a segment was last changed, in nanoseconds since 1970; 0 if that is unknown. */
  public long modified(JournalName journal, int segment) {
    return modified(segment(journal, segment));
  }

  /** When a file was last added or removed, in nanoseconds since 1970; 0 if that is unknown. */
  public long modified() {
    return modified(folder.resolve("."));
  }

  private static long modified(Path file) {
    try {
      return Files.getLastModifiedTime(file, NOFOLLOW_LINKS).to(NANOSECONDS);
    } catch (IOException e) {
      return 0;
    }
  }

  Path segment(JournalName journal, int number) {
    return folder.resolve(journal.segmentFile(number));
  }

  private boolean isEmpty() throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      return !files.iterator().hasNext();
    }
  }

  private static int ownUid() throws IOException {
    return number(Path.of("/proc/self"), "uid");
  }

  private static int number(Path file, String attribute, LinkOption... links) throws IOException {
    return (Integer) Files.getAttribute(file, "unix:" + attribute, links);
  }
}
