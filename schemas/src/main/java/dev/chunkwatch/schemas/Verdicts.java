package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** Helpers for verdicts. A gap may be meant, so alerts go by the outcome beside the gaps. */
public final class Verdicts {
  private Verdicts() {}

  public static Outcome outcomeBesideGaps(Verdict verdict) {
    return Objects.requireNonNullElse(verdict.getOutcomeBesideGaps(), verdict.getOutcome());
  }

  /** Sets the findings, the worst first. */
  public static void setFindings(Verdict verdict, List<Finding> findings) {
    verdict.setFindings(
        findings.stream().sorted(Comparator.comparing(Finding::getOutcome).reversed()).toList());
  }

  /** Whether it is intact, or would be but for gaps. */
  public static boolean isSound(Verdict verdict) {
    return outcomeBesideGaps(verdict) == Outcome.INTACT;
  }

  /** Whether some or all of the target could not be read. */
  public static boolean isRefusal(Verdict verdict) {
    return verdict.getFindings().stream()
        .anyMatch(found -> FindingKind.UNREADABLE.is(found.getKind()));
  }

  /** What a file's state lists in its answers for a Revalidate whose user could not read it. */
  public static String refusalOf(String ask) {
    return "refused:" + ask;
  }

  /** Why a target was not read for a user, and what they can do. It ends without a full stop. */
  public static String denial(String user, String path) {
    return ("permission denied to user %s. A group that the account does not list, as from newgrp or"
            + " --gid, does not count; if you can read it, run: %s")
        .formatted(user, Shell.verify(path));
  }
}
