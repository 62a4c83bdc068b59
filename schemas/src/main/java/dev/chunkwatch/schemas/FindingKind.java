package dev.chunkwatch.schemas;

/**
 * What a finding of a check is about. Compare kinds with {@code equals}.
 *
 * <p>This is not an enum, so that a kind from a later release is read and shown under its own word.
 * It uses the JDK alone, because {@code verify} runs without Avro and Kafka.
 *
 * @param word how JSON, Avro and the manual spell it
 */
public record FindingKind(String word) {
  // Damage to stored data or metadata.
  public static final FindingKind TRUNCATED = new FindingKind("truncated");
  public static final FindingKind ZEROED = new FindingKind("zeroed");
  public static final FindingKind EMPTY_CHUNK = new FindingKind("empty-chunk");
  public static final FindingKind UNDECODABLE = new FindingKind("undecodable");
  public static final FindingKind CHECKSUM_MISMATCH = new FindingKind("checksum-mismatch");
  public static final FindingKind WRONG_SIZE = new FindingKind("wrong-size");
  public static final FindingKind BAD_METADATA = new FindingKind("bad-metadata");
  public static final FindingKind OUTSIDE_FILE = new FindingKind("outside-file");
  public static final FindingKind OVERLAP = new FindingKind("overlap");
  public static final FindingKind BAD_ZIP = new FindingKind("bad-zip");
  public static final FindingKind BAD_SIGNATURE = new FindingKind("bad-signature");
  public static final FindingKind TEXT_MODE = new FindingKind("text-mode");

  // A writer did not finish, or a part is missing.
  public static final FindingKind UNCLOSED = new FindingKind("unclosed");
  public static final FindingKind RESTORED = new FindingKind("restored");
  public static final FindingKind ROLLBACK_LOG = new FindingKind("rollback-log");
  public static final FindingKind NEVER_FLUSHED = new FindingKind("never-flushed");
  public static final FindingKind EMPTY_FILE = new FindingKind("empty-file");
  public static final FindingKind UNCOUNTED_RECORDS = new FindingKind("uncounted-records");
  public static final FindingKind STALE_CONSOLIDATED = new FindingKind("stale-consolidated");
  public static final FindingKind OUT_OF_STEP = new FindingKind("out-of-step");
  public static final FindingKind MISSING_METADATA = new FindingKind("missing-metadata");
  public static final FindingKind MISSING_SOURCE = new FindingKind("missing-source");
  public static final FindingKind MISSING_DIMENSION = new FindingKind("missing-dimension");
  public static final FindingKind MISSING_REGION = new FindingKind("missing-region");
  public static final FindingKind TEMPORARY_FILE = new FindingKind("temporary-file");
  public static final FindingKind PLACEHOLDER = new FindingKind("placeholder");
  public static final FindingKind WRONG_SEPARATOR = new FindingKind("wrong-separator");

  // Comparisons with a manifest, or with the digests taken at write time.
  public static final FindingKind CONTENT_MISMATCH = new FindingKind("content-mismatch");
  public static final FindingKind MISSING_CHUNK = new FindingKind("missing-chunk");
  public static final FindingKind MISSING_TARGET = new FindingKind("missing-target");
  public static final FindingKind NOT_IN_MANIFEST = new FindingKind("not-in-manifest");
  public static final FindingKind NOT_COMPARED = new FindingKind("not-compared");
  public static final FindingKind DIGESTS_NOT_COMPARED = new FindingKind("digests-not-compared");
  public static final FindingKind EDITED = new FindingKind("edited");

  // The target could not be reached.
  public static final FindingKind NOT_FOUND = new FindingKind("not-found");
  public static final FindingKind UNREADABLE = new FindingKind("unreadable");
  public static final FindingKind CHANGED = new FindingKind("changed");
  public static final FindingKind OUTSIDE_ROOTS = new FindingKind("outside-roots");
  public static final FindingKind OTHER_HOST = new FindingKind("other-host");
  public static final FindingKind IN_CONTAINER = new FindingKind("in-container");

  // Another job has since removed or overwritten the target.
  public static final FindingKind DELETED = new FindingKind("deleted");
  public static final FindingKind REPLACED = new FindingKind("replaced");

  // The monitor no longer remembers the target.
  public static final FindingKind FORGOTTEN = new FindingKind("forgotten");

  // A part reads, but appears to hold no data.
  public static final FindingKind GAP = new FindingKind("gap");

  // A part was not checked.
  public static final FindingKind UNKNOWN_FORMAT = new FindingKind("unknown-format");
  public static final FindingKind UNSUPPORTED_CODEC = new FindingKind("unsupported-codec");
  public static final FindingKind UNSUPPORTED_FEATURE = new FindingKind("unsupported-feature");
  public static final FindingKind CODEC_UNAVAILABLE = new FindingKind("codec-unavailable");
  public static final FindingKind UNREACHABLE_CHUNKS = new FindingKind("unreachable-chunks");
  public static final FindingKind MISSING_FIELD = new FindingKind("missing-field");
  public static final FindingKind BAD_NAME = new FindingKind("bad-name");
  public static final FindingKind MISNAMED_CHUNK = new FindingKind("misnamed-chunk");
  public static final FindingKind NO_CHUNK = new FindingKind("no-chunk");
  public static final FindingKind TOO_LARGE = new FindingKind("too-large");
  public static final FindingKind LIMIT = new FindingKind("limit");
  public static final FindingKind STRUCTURE_ONLY = new FindingKind("structure-only");
  public static final FindingKind SAMPLED = new FindingKind("sampled");
  public static final FindingKind NOT_DECODED = new FindingKind("not-decoded");
  public static final FindingKind PENDING = new FindingKind("pending");
  public static final FindingKind INTERNAL_ERROR = new FindingKind("internal-error");

  // Legal, and worth knowing.
  public static final FindingKind ABSENT_CHUNKS = new FindingKind("absent-chunks");
  public static final FindingKind TRANSIENT = new FindingKind("transient");
  public static final FindingKind OUTSIDE_SHAPE = new FindingKind("outside-shape");
  public static final FindingKind TRAILING_BYTES = new FindingKind("trailing-bytes");
  public static final FindingKind NEEDS_FILTER = new FindingKind("needs-filter");
  public static final FindingKind STALE_LOG = new FindingKind("stale-log");
  public static final FindingKind NOT_PROVABLY_WRITTEN = new FindingKind("not-provably-written");
  public static final FindingKind LINK = new FindingKind("link");
  public static final FindingKind DANGLING_LINK = new FindingKind("dangling-link");
  public static final FindingKind USER_DEFINED_LINK = new FindingKind("user-defined-link");

  /** Whether a stored word, such as the kind of an Avro finding, names this kind. */
  public boolean is(String stored) {
    return word.equals(stored);
  }

  /** Written out, as Java takes tens of milliseconds to make a record's own. */
  @Override
  public boolean equals(Object other) {
    return other instanceof FindingKind that && word.equals(that.word);
  }

  @Override
  public int hashCode() {
    return word.hashCode();
  }

  @Override
  public String toString() {
    return word;
  }
}
