package dev.chunkwatch.connectors.mail;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** The subject and the plain-text body of a mail about one user's firing alerts. */
final class MailText {
  private static final int JOBS_SHOWN = 20;
  private static final int TARGETS_SHOWN = 10;
  private static final int MAX_NAME_LENGTH = 60;
  private static final int MAX_SUBJECT_LENGTH = 200;

  /** The most severe first. */
  private final List<Alert> alerts;

  private final List<List<Alert>> jobs;

  MailText(List<Alert> alerts) {
    this.alerts =
        alerts.stream().sorted(Comparator.comparing(Alert::getSeverity).reversed()).toList();
    jobs = groups(this.alerts, JobId::of);
  }

  String subject() {
    Alert lead = alerts.get(0);
    String kinds = alerts.stream().map(Alert::getKind).distinct().collect(joining(", "));
    String where = jobs.size() > 1 ? Units.count(jobs.size(), "job") : place(lead);
    String subject =
        "[Chunkwatch] %s in %s: %s%s"
            .formatted(lead.getSeverity().name(), where, kinds, loss(alerts));
    // A mail reader would decode "=?" as the start of an encoded word, which can hold anything.
    return SafeText.shorten(SafeText.escape(subject).replace("=?", "=\\x3f"), MAX_SUBJECT_LENGTH);
  }

  String body() {
    List<String> lines = new ArrayList<>();
    jobs.stream().limit(JOBS_SHOWN).forEach(job -> describeJob(job, lines));
    if (jobs.size() > JOBS_SHOWN) {
      lines.add("And " + Units.count(jobs.size() - JOBS_SHOWN, "more job") + ".");
      lines.add("");
    }
    String user = alerts.get(0).getUser();
    lines.add("No mail follows when these alerts resolve. To see them all as they are now:");
    lines.add("  chunkwatch alerts" + (user == null ? "" : " --user=" + Shell.quote(user)));
    return lines.stream().map(SafeText::escape).collect(joining("\n", "", "\n"));
  }

  private static void describeJob(List<Alert> job, List<String> lines) {
    Alert lead = job.get(0);
    long tasks = job.stream().map(Alert::getTask).filter(Objects::nonNull).distinct().count();
    lines.add(
        "In %s%s%s%s"
            .formatted(
                place(lead),
                lead.getUser() == null ? "" : " of " + lead.getUser(),
                tasks == 0 ? "" : ", " + Units.count(tasks, "task"),
                loss(job)));
    lines.add("");
    for (List<Alert> alike : groups(job, Alert::getKind)) {
      Alert first = alike.get(0);
      lines.add(
          "%s (%s%s): %s"
              .formatted(
                  first.getKind(),
                  AlertJson.word(first.getSeverity()),
                  alike.size() == 1 ? "" : ", the first of " + Units.count(alike.size(), "alert"),
                  first.getSummary()));
      lines.add("What to do: " + first.getAdvice());
      lines.add("");
    }
    List<List<Alert>> targets = targets(job);
    targets.stream().limit(TARGETS_SHOWN).forEach(target -> describeTarget(target, lines));
    if (targets.size() > TARGETS_SHOWN) {
      lines.add("And " + Units.count(targets.size() - TARGETS_SHOWN, "more file") + ".");
      lines.add("");
    }
    if (tasks > 0) {
      lines.add("More tasks of this array may fail in the same way, and no mail will say so.");
    }
    Optional<JobId> id = JobId.of(lead);
    if (id.isPresent()) {
      lines.add("To see which of the job's output can be used:");
      lines.add("  " + Shell.status(id.get(), false));
      lines.add("");
    }
  }

  private static void describeTarget(List<Alert> target, List<String> lines) {
    String path = String.valueOf(target.get(0).getPath());
    Optional<Alert> checked = target.stream().filter(one -> one.getVerdict() != null).findFirst();
    long bytes = bytesAtRisk(target);
    lines.add("File: " + path);
    if (bytes > 0) {
      lines.add("  At risk: " + Units.bytes(bytes));
    }
    lines.add("  Verdict: " + checked.map(MailText::verdict).orElse("none yet"));
    lines.add("  " + command(path, target));
    lines.add("");
  }

  private static String verdict(Alert alert) {
    String word = AlertJson.word(Objects.requireNonNull(alert.getVerdict()));
    String detail = Objects.toString(alert.getVerdictDetail(), "");
    return detail.isEmpty() ? word : word + " (" + detail + ")";
  }

  /** The monitor knows when a salvage would help, and then advises one. */
  private static String command(String path, List<Alert> target) {
    if (target.stream().anyMatch(alert -> alert.getAdvice().contains(Shell.salvage(path)))) {
      return Shell.salvage(path);
    } else if (target.stream().anyMatch(AlertKind.CONTENT_MISMATCH::matches)) {
      return Shell.revalidate(path);
    }
    boolean readsWell = target.stream().anyMatch(alert -> alert.getVerdict() == Outcome.INTACT);
    return readsWell ? Shell.replay(path) : Shell.verify(path);
  }

  private static String place(Alert alert) {
    if (alert.getJob() != null) {
      return "job " + SafeText.shorten(alert.getJob(), MAX_NAME_LENGTH);
    }
    return "host " + Objects.toString(alert.getHost(), "unknown");
  }

  private static String loss(List<Alert> alerts) {
    int files = targets(alerts).size();
    long bytes = bytesAtRisk(alerts);
    String atRisk = bytes == 0 ? "" : ", " + Units.bytes(bytes) + " at risk";
    return files == 0 ? "" : " (" + Units.count(files, "file") + atRisk + ")";
  }

  /** Several alerts of one target are about the same bytes, so only the largest figure counts. */
  private static long bytesAtRisk(List<Alert> alerts) {
    Collection<Long> byTarget =
        alerts.stream()
            .filter(alert -> alert.getBytesAtRisk() != null)
            .collect(toMap(MailText::targetOf, Alert::getBytesAtRisk, Math::max))
            .values();
    return byTarget.stream().mapToLong(Long::longValue).sum();
  }

  private static List<List<Alert>> targets(List<Alert> alerts) {
    return groups(
        alerts.stream().filter(alert -> alert.getPath() != null).toList(), MailText::targetOf);
  }

  /** Equal paths on two nodes' own disks differ in their keys. */
  private static String targetOf(Alert alert) {
    return alert.getKey() + "\0" + alert.getPath();
  }

  private static List<List<Alert>> groups(List<Alert> alerts, Function<Alert, Object> key) {
    return List.copyOf(
        alerts.stream().collect(groupingBy(key, LinkedHashMap::new, toList())).values());
  }
}
