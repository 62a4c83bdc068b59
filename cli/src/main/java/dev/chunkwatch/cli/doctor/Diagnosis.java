package dev.chunkwatch.cli.doctor;

/**
 * What one check found.
 *
 * @param detail what was seen, and for a fault how to fix it
 */
record Diagnosis(Result result, String detail) {
  enum Result {
    OK,
    /** The check could not be made. */
    UNCHECKED,
    WARNING,
    FAILED
  }

  static Diagnosis ok(String detail) {
    return new Diagnosis(Result.OK, detail);
  }

  static Diagnosis unchecked(String why) {
    return new Diagnosis(Result.UNCHECKED, why);
  }

  static Diagnosis warning(String detail) {
    return new Diagnosis(Result.WARNING, detail);
  }

  static Diagnosis failed(String detail) {
    return new Diagnosis(Result.FAILED, detail);
  }
}
