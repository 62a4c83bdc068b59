package dev.chunkwatch.formats.check;

import dev.chunkwatch.schemas.FindingKind;

/** Ends the check of one structure or chunk. The check of the target goes on. */
public final class Defect extends Exception {
  private static final long serialVersionUID = 1;

  private final transient Finding finding;

  public Defect(Finding finding) {
    super(finding.detail(), null, false, false);
    this.finding = finding;
  }

  public static Defect damaged(FindingKind kind, String detail) {
    return new Defect(Finding.of(kind, Outcome.DAMAGED, detail));
  }

  public static Defect unverified(FindingKind kind, String detail) {
    return new Defect(Finding.of(kind, Outcome.UNVERIFIED, detail));
  }

  public Finding finding() {
    return finding;
  }
}
