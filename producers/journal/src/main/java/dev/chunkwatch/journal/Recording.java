package dev.chunkwatch.journal;

/**
 * The layout of what {@code run --record} leaves in a shared folder.
 *
 * <p>A <em>recording</em> is the file {@code HOST-ID.record}, to which one spool's recorder appends
 * frames. Each has a checksum of its own, so a reader skips damage by seeking the next magic.
 *
 * <pre>
 *   0  magic    8 bytes
 *   8  version  32 bits
 *  12  length   32 bits, of the entries
 *  16  digest   32 bits, the CRC32C of the version's first byte and the entries
 *  20  entries, as in a journal
 * </pre>
 *
 * A frame holds an {@link Entry.RecorderBeat}, an {@link Entry.JournalEnded}, or an {@link
 * Entry.JournalCopied} and what it copies. The journal's {@link Entry.Started} goes before each
 * copy, so that no frame needs another to say whose it is.
 *
 * <p>A full file system may still take an empty file. So a recorder that cannot write leaves a
 * <em>gap marker</em> for each run, named {@code ID+RUN+WHY+STATUS+JOB.gap}. WHY is one word.
 * STATUS is {@code running}, or the wait status of a run whose events it has discarded. It touches
 * a running one every second. JOB is the cluster and {@code %00}, if there is one, and then the
 * name. In both, slashes and percent signs are escaped as in a URL.
 */
public final class Recording {
  public static final String SUFFIX = ".record";
  public static final String MARK_SUFFIX = ".gap";
  public static final String STILL_RUNNING = "running";

  /** "CWRECORD", little-endian. */
  static final long MAGIC = 0x44524f4345525743L;

  static final int VERSION = 1;

  static final int VERSION_AT = 8;
  static final int LENGTH_AT = 12;
  static final int DIGEST_AT = 16;
  static final int HEAD_BYTES = 20;
  static final int LARGEST_BYTES = 256 << 10;

  /** While it has journals, a recorder writes this often. */
  public static final int BEAT_MILLIS = 2000;

  private Recording() {}
}
