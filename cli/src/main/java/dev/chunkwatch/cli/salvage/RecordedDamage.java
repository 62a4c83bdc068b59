package dev.chunkwatch.cli.salvage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.revalidator.access.TargetAccess;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads from a verdict or an alert where a target differs from what was written. Salvage finds all
 * other kinds of damage again by itself.
 */
final class RecordedDamage {
  private static final Pattern BYTES = Pattern.compile("bytes \\d{1,18}-(\\d{1,18})");

  private RecordedDamage() {}

  /** For a verdict that has mismatches. */
  static KnownDamage of(Path target, Verdict verdict) throws IOException, InterruptedException {
    List<String> names =
        verdict.getFindings().stream()
            .filter(finding -> finding.getKind().equals(FindingKind.CONTENT_MISMATCH.word()))
            .map(RecordedDamage::nameOf)
            .toList();
    // Findings of other kinds can crowd these out, and the list of names is shorter still.
    List<String> listed = verdict.getMismatched().getNames();
    long stamp = TargetSnapshot.of(target, new TargetAccess("", List.of())).stamp();
    return of(
        target,
        names.size() > listed.size() ? names : listed,
        verdict.getMismatched().getCount(),
        !verdict.getChanged() && Objects.equals(verdict.getStamp(), stamp));
  }

  /** For a firing {@code content-mismatch}, which outlasts the digests and so the verdict. */
  static KnownDamage of(Path target, Alert alert) throws IOException {
    JsonNode evidence = AlertJson.evidence(alert);
    List<String> names = new ArrayList<>();
    evidence.path("chunks").forEach(name -> names.add(name.asText()));
    long count = evidence.path("count").asLong(Long.MAX_VALUE);
    return of(target, names, count, isUnchangedSince(target, alert.getFiredAt()));
  }

  private static KnownDamage of(Path target, List<String> names, long count, boolean sameVersion)
      throws IOException {
    long size = Files.size(target);
    List<String> present = names.stream().filter(name -> !isCutOff(name, size)).toList();
    // What a cut took is listed last, so only more of that can follow.
    boolean all =
        names.size() >= count || (!names.isEmpty() && isCutOff(names.get(names.size() - 1), size));
    if (all && present.isEmpty()) {
      return KnownDamage.NONE;
    } else if (!sameVersion) {
      return KnownDamage.IN_OTHER_VERSION;
    }
    String cut = "a check found wrong bytes in %d places, and names only %d";
    return new KnownDamage(
        Set.copyOf(present),
        all ? Optional.empty() : Optional.of(cut.formatted(count, names.size())));
  }

  private static String nameOf(Finding finding) {
    if (finding.getArray() != null && finding.getRegion() != null) {
      return KnownDamage.nameOf(
          finding.getArray(), Objects.requireNonNullElse(finding.getChunk(), List.of()));
    }
    Matcher bytes = BYTES.matcher(finding.getDetail());
    return bytes.lookingAt() ? bytes.group() : finding.getDetail();
  }

  private static boolean isCutOff(String name, long size) {
    Matcher bytes = BYTES.matcher(name);
    return bytes.matches() && Long.parseLong(bytes.group(1)) > size;
  }

  /** Goes by change times, since a program can set the modification time back. */
  private static boolean isUnchangedSince(Path target, Instant time) throws IOException {
    try (Stream<Path> files = Files.walk(target)) {
      for (var each = files.iterator(); each.hasNext(); ) {
        if (((FileTime) Files.getAttribute(each.next(), "unix:ctime")).toInstant().isAfter(time)) {
          return false;
        }
      }
      return true;
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }
}
