package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A job's output: the targets that it wrote. What it deleted itself is not among them, and a
 * renamed one goes by its new path. One that another job has replaced or deleted is unverified: the
 * verdict at that path is on somebody else's work. So is one that the monitor has forgotten.
 */
final class JobOutput {
  private JobOutput() {}

  /** In the order of their paths. {@code keep} gives what to keep of each state. */
  static List<FileState> of(JobView job, UnaryOperator<FileState> keep) {
    return among(job, key -> true, keep);
  }

  /** The part of the output that has these keys. The job's other targets are not loaded. */
  static List<FileState> withKeys(JobView job, Set<String> keys) {
    Set<Path> folders =
        keys.stream().flatMap(key -> parents(pathOf(key))).collect(Collectors.toSet());
    return among(job, key -> keys.contains(key) || folders.contains(pathOf(key)), file -> file)
        .stream()
        .filter(file -> keys.contains(keyOf(file)))
        .toList();
  }

  private static List<FileState> among(
      JobView job, Predicate<String> wanted, UnaryOperator<FileState> keep) {
    Map<String, Displaced> displaced = new HashMap<>();
    job.all(Displaced.class).forEach(one -> displaced.put(one.getTarget(), one));
    List<FileState> targets = new ArrayList<>();
    try (var files = job.followFileStates(wanted, keep)) {
      Map<String, FileState> forgotten = ForgottenTargets.of(job, wanted, files.byKey(), displaced);
      targets.addAll(forgotten.values());
      files
          .byKey()
          .forEach(
              (key, file) -> {
                Displaced gone = displaced.get(key);
                if (gone == null && !file.getRemoved() && !forgotten.containsKey(key)) {
                  targets.add(file);
                } else if (gone != null && gone.getTo() == null && !isBy(job, gone)) {
                  targets.add(lostTo(JobId.parse(gone.getBy()), job.id(), file));
                }
              });
    }
    Set<Path> paths =
        targets.stream().map(file -> Path.of(file.getPath())).collect(Collectors.toSet());
    return targets.stream()
        .filter(file -> !isInside(Path.of(file.getPath()), paths))
        .sorted(Comparator.comparing(FileState::getPath))
        .toList();
  }

  static String keyOf(FileState file) {
    return Key.target(file.getHost(), file.getPath()).toString();
  }

  static boolean isBy(JobView job, Displaced displaced) {
    return job.id().toString().equals(displaced.getBy());
  }

  private static FileState lostTo(JobId other, JobId own, FileState file) {
    String what = (file.getRemoved() ? FindingKind.DELETED : FindingKind.REPLACED).word();
    String whose = other.isBare() || other.user().equals(own.user()) ? "" : " of " + other.user();
    boolean withheld = other.equals(JobId.WITHHELD);
    String why =
        "%s has since %s it, so what job %s wrote is no longer here."
            .formatted(
                withheld ? "Another user's job" : "Job " + other.name() + whose, what, own.name());
    Verdict verdict =
        Verdict.newBuilder()
            .setRequest("")
            .setPath(file.getPath())
            .setFormat("unknown")
            .setOutcome(Outcome.UNVERIFIED)
            .setExplanation(why)
            .setFindings(
                List.of(
                    new Finding(
                        what,
                        Outcome.UNVERIFIED,
                        null,
                        null,
                        null,
                        what + (withheld ? " by another user" : " by job " + other.name()))))
            .setCheckedAt(file.getUpdatedAt())
            .build();
    return FileState.newBuilder(file).setVerdict(verdict).setJob(null).setJobId(null).build();
  }

  /** An array that is written before its group's metadata looks like a store of its own. */
  private static boolean isInside(Path path, Set<Path> targets) {
    return parents(path).anyMatch(targets::contains);
  }

  private static Stream<Path> parents(Path path) {
    return Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent);
  }

  private static Path pathOf(String key) {
    return Path.of(Key.parse(key).path());
  }
}
