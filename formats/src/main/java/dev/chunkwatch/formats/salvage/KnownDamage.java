package dev.chunkwatch.formats.salvage;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Where an earlier check found other bytes than those that were written. Such a chunk may still
 * decode, so salvage cannot find that out from the target alone.
 *
 * @param chunks named as in a verdict: a key in a store, or as {@link #nameOf} gives
 * @param doubt why other chunks may be wrong too, if they may
 */
public record KnownDamage(Set<String> chunks, Optional<String> doubt) {
  public static final KnownDamage NONE = new KnownDamage(Set.of(), Optional.empty());

  /** Damage that was found in another version of the target, and may be anywhere in this one. */
  public static final KnownDamage IN_OTHER_VERSION =
      new KnownDamage(
          Set.of(),
          Optional.of(
              "a check found wrong bytes in another version of it; `chunkwatch revalidate` checks"
                  + " the present one"));

  /** The note for chunks that are left out. */
  public static final String NOTE =
      "a check found chunks that differ from what was written, so they count as lost";

  /** As in "dataset/0.1", or "dataset" for one that is stored in one piece. */
  public static String nameOf(String array, List<Long> position) {
    return position.isEmpty()
        ? array
        : position.stream().map(String::valueOf).collect(joining(".", array + "/", ""));
  }

  public boolean isEmpty() {
    return chunks.isEmpty() && doubt.isEmpty();
  }

  public boolean names(String array, List<Long> position) {
    return !chunks.isEmpty() && chunks.contains(nameOf(array, position));
  }

  /** The doubt, which there also is if a name is not that of a chunk, such as a range of bytes. */
  public Optional<String> doubtUnless(Predicate<String> isChunk) {
    return doubt.or(
        () ->
            chunks.stream()
                .filter(isChunk.negate())
                .sorted()
                .findFirst()
                .map(name -> "a check found wrong bytes that are not of one chunk (" + name + ")"));
  }

  /** The same, for a file with these arrays. */
  public Optional<String> doubtAmong(Set<String> arrays) {
    return doubtUnless(
        name -> arrays.contains(name) || arrays.contains(name.replaceFirst("/[0-9.]+$", "")));
  }
}
