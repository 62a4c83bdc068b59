package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.avro.Differences;
import dev.chunkwatch.avro.Provenance;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.verdict.ChunkNameList;
import dev.chunkwatch.schemas.FindingKind;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for each place whose bytes differ from their digest, whether that is an edit or damage.
 * It is an edit if something has modified the file, which shows in the file's version. Versions are
 * only compared for equality, so no clock matters.
 *
 * <p>A place keeps its classification for as long as it holds the same bytes. So a {@code touch}
 * does not excuse known damage, and an edit does not hide damage that comes later.
 */
public final class DifferenceClassifier {

  /** The content of a range that lies past the end of its file. It is no CRC32C. */
  static final long CUT = Long.MIN_VALUE;

  private static final int MAX_REMEMBERED = 2000;

  /** Findings that show that a target as a whole does not verify, though they are not damage. */
  private static final Set<FindingKind> BROKEN =
      Set.of(
          FindingKind.TRUNCATED,
          FindingKind.EMPTY_FILE,
          FindingKind.UNKNOWN_FORMAT,
          FindingKind.PLACEHOLDER);

  /** What is known of the file that holds a place. */
  public enum Evidence {
    /** It has the version at which a watched writer left it. */
    UNTOUCHED,
    /** Something may have written to it since. */
    MODIFIED,
    /** A written chunk is gone or empty. */
    LOST,
    /** Its writer gave no version. */
    UNKNOWN
  }

  /**
   * Bytes that differ from their digest.
   *
   * @param content a hash of what is there now
   * @param isData whether they belong to a chunk, as opposed to metadata
   * @param job the job that wrote them
   */
  record Place(String name, long content, boolean isData, String job) {}

  private final @Nullable Provenance provenance;
  private final @Nullable String job;
  private final TargetSnapshot now;
  private final Differences earlier;
  private final Set<Integer> editedEarlier;
  private final Set<Integer> damagedEarlier;
  private final Set<Integer> edited = new LinkedHashSet<>();
  private final Set<Integer> damaged = new LinkedHashSet<>();
  private final ChunkNameList editedNames = new ChunkNameList();
  private boolean moreDamaged;
  private boolean complete = true;
  private volatile boolean broken;

  /** Without evidence from versions, only the digests of {@code job} must match. */
  public DifferenceClassifier(
      @Nullable Provenance provenance, @Nullable String job, TargetSnapshot now) {
    this.provenance = provenance;
    this.job = job;
    this.now = now;
    this.earlier =
        Objects.requireNonNullElse(
            provenance == null ? null : provenance.getEarlier(),
            new Differences(null, List.of(), List.of(), false));
    this.editedEarlier = Set.copyOf(earlier.getEdited());
    this.damagedEarlier = Set.copyOf(earlier.getDamaged());
  }

  /** Notes whether the verifier has found the target's structure broken. */
  public void found(Finding finding) {
    boolean structure =
        finding.chunk() == null && !finding.kind().equals(FindingKind.CONTENT_MISMATCH);
    if (BROKEN.contains(finding.kind()) || (structure && finding.outcome() == Outcome.DAMAGED)) {
      broken = true;
    }
  }

  /** Whether the writers' versions may be relied on. */
  boolean hasProvenance() {
    return provenance != null;
  }

  /** The evidence on a target that is one file. */
  public Evidence evidenceForFile() {
    if (provenance == null || (provenance.getVersions().isEmpty() && !hasUnseenWrites())) {
      return Evidence.UNKNOWN;
    }
    return provenance.getVersions().contains(now.version()) && !hasUnseenWrites()
        ? Evidence.UNTOUCHED
        : Evidence.MODIFIED;
  }

  /** Classifies a place, and remembers the result for the next check. */
  boolean isDamage(Place place, Evidence evidence) {
    // A range that an edit has cut off is excused whatever comes to lie there as the file grows.
    int cut = idOf(place, CUT);
    int id = editedEarlier.contains(cut) ? cut : idOf(place, place.content());
    if (damagedEarlier.contains(id)
        || (!editedEarlier.contains(id) && isNewDamage(place, evidence))) {
      // Lost or cut-off bytes are found again by any check, so they need not be remembered.
      moreDamaged |= id != cut && !remember(damaged, id) && evidence != Evidence.LOST;
      return true;
    }
    if (broken && !place.isData() && isNewEdit(id, place)) {
      // An edit that breaks the structure is damage, but only for as long as that is broken.
      complete = false;
      return true;
    }
    complete &= remember(edited, id);
    editedNames.add(place.name());
    return false;
  }

  private static int idOf(Place place, long content) {
    return Long.hashCode(StableHash.mix(StableHash.of(place.name()), content));
  }

  private boolean isNewDamage(Place place, Evidence evidence) {
    if (earlier.getMoreDamaged() || Objects.equals(earlier.getVersion(), now.version())) {
      return true;
    }
    return switch (evidence) {
      // With whole seconds, an attribute that is added just after a close can keep the version.
      case UNTOUCHED -> place.isData() || !now.wholeSeconds();
      case MODIFIED -> false;
      case LOST -> !hasUnseenWrites();
      case UNKNOWN -> !hasUnseenWrites() && mustMatch(place);
    };
  }

  private boolean isNewEdit(int id, Place place) {
    return !editedEarlier.contains(id) && !hasUnseenWrites() && mustMatch(place);
  }

  private boolean mustMatch(Place place) {
    return job == null || job.equals(place.job()) || earlier.getVersion() != null;
  }

  private boolean hasUnseenWrites() {
    return provenance != null && provenance.getUnseenWrites();
  }

  private static boolean remember(Set<Integer> places, int id) {
    if (places.size() < MAX_REMEMBERED) {
      places.add(id);
    }
    return places.contains(id);
  }

  /** Reports the edits as one finding, which leaves the verdict as it is. */
  public void finish(Consumer<Finding> findings) {
    var names = editedNames.toRecord();
    if (names != null) {
      String detail =
          "it was modified since its writes were recorded, in %s%s"
              .formatted(
                  names.getNames().get(0),
                  names.getCount() > 1 ? " and " + (names.getCount() - 1) + " more" : "");
      findings.accept(Finding.of(FindingKind.EDITED, Outcome.INTACT, detail));
    }
  }

  /** {@code whole} says that every digest was compared; if not, earlier results are kept. */
  public void fill(Verdict verdict, boolean whole) {
    boolean all = whole && complete;
    verdict.setEdited(editedNames.toRecord());
    verdict.setDifferences(
        new Differences(
            all ? now.version() : null,
            joined(all ? List.of() : earlier.getEdited(), edited),
            joined(whole ? List.of() : earlier.getDamaged(), damaged),
            moreDamaged || (!whole && earlier.getMoreDamaged())));
  }

  private static List<Integer> joined(List<Integer> kept, Set<Integer> found) {
    Set<Integer> both = new LinkedHashSet<>(kept);
    found.forEach(id -> remember(both, id));
    return List.copyOf(both);
  }
}
