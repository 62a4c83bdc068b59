package dev.chunkwatch.schemas;

/**
 * Cuts the versions of a store's files to 32 bits, as they are sent and kept. A version is a hash
 * that is only compared for equality, so it need be no longer than the digest beside it.
 */
public final class ShortVersions {
  /** The writer did not look. */
  public static final long UNKNOWN = 0;

  /** There is no such file. */
  public static final long ABSENT = 1;

  private ShortVersions() {}

  /** Every real version has its second bit set, and so stays apart from the two constants. */
  public static long of(long version) {
    return version & 0xffff_ffffL;
  }
}
