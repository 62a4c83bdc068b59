package dev.chunkwatch.formats;

/** How much of the data is read. A check that leaves any unread is at best unverified. */
public sealed interface Depth {
  Depth FULL = new Full();
  Depth QUICK = new Quick();
  Depth DIGESTS = new DigestsOnly();

  /** Every structure and every stored chunk. */
  record Full() implements Depth {}

  /** Structure, and every chunk read but not decoded. Only a listener can then vouch for it. */
  record DigestsOnly() implements Depth {}

  /** Structure alone. */
  record Quick() implements Depth {}

  /**
   * Structure and evenly spread chunks. The structure is walked twice, first to learn the size.
   *
   * @param bytes about how much to read
   * @param fullBelow a target that stores no more than this is checked in full
   */
  record Sample(long bytes, long fullBelow) implements Depth {
    public Sample(long bytes) {
      this(bytes, bytes);
    }
  }
}
