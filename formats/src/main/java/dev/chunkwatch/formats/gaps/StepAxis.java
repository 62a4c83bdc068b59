package dev.chunkwatch.formats.gaps;

/** What an array's steps are known to run along. */
enum StepAxis {
  TIME,
  VERTICAL,
  UNKNOWN
}
