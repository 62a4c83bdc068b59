package dev.chunkwatch.revalidator.access;

/** 64-bit hashes that are the same in every process and release. They are not cryptographic. */
public final class StableHash {
  private StableHash() {}

  /** Folds a value into a hash, by SplitMix64's finaliser. */
  public static long mix(long hash, long value) {
    long z = hash * 0x9e3779b97f4a7c15L + value + 1;
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }

  public static long of(String text) {
    long hash = text.length();
    for (int i = 0; i < text.length(); i++) {
      hash = mix(hash, text.charAt(i));
    }
    return hash;
  }
}
