package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.KeyReport;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds the answer to one request. Any number of threads may ask, and share its limits. */
final class Examiner {
  private static final long SHORT_BYTES = 64 << 20;
  private static final long SHORT_FILES = 2000;
  private static final long SHORT_CHANGES = 20_000;
  private static final long SHORT_SECONDS = 2;
  private static final int MIB = 1 << 20;

  private final Reach reach;
  private final MovedTargets moved;
  private final Verifier verifier;
  private final VerifyOptions options;
  private final long shortBytes;
  private final int digestMib;
  private final Semaphore digestMemory;

  Examiner(RevalidatorConfig config) {
    this(config, Runtime.getRuntime().maxMemory());
  }

  /** Three eighths of the heap are for chunks, and as much for digests. */
  Examiner(RevalidatorConfig config, long heapBytes) {
    long share = heapBytes / 8 * 3;
    long rate = config.readBytesPerSecond();
    this.reach = new Reach(config);
    this.moved = new MovedTargets(reach);
    this.verifier = new Verifier(new ResourceLimits(config.threads(), share));
    this.options = VerifyOptions.DEFAULT.withRoots(reach.roots()).withOnRead(new ReadRate(rate));
    this.shortBytes =
        rate == 0 ? SHORT_BYTES : Math.min(SHORT_BYTES / SHORT_SECONDS, rate) * SHORT_SECONDS;
    this.digestMib = (int) Math.min(share / MIB, Integer.MAX_VALUE);
    this.digestMemory = new Semaphore(digestMib, true);
  }

  /** A snapshot that stops early in a large store; null for a target that is out of reach. */
  @Nullable Snapshot glance(Key key) throws InterruptedException {
    try {
      return Snapshot.of(reach.locate(key), reach, SHORT_FILES);
    } catch (Reach.Refusal e) {
      return null;
    }
  }

  /** Whether the glance has seen all of the target's files. */
  static boolean isComplete(Snapshot glance) {
    return glance.files() <= SHORT_FILES;
  }

  /** Whether a check will take no more than a few seconds. */
  boolean isShort(@Nullable Snapshot glance, Pages pages) {
    return glance == null
        || (isComplete(glance) && glance.bytes() <= shortBytes && pages.changes() <= SHORT_CHANGES);
  }

  Stamp stamp(Key key, StampRequest request) throws InterruptedException {
    try {
      return new Stamp(request.getId(), Snapshot.of(reach.locate(key), reach).stamp());
    } catch (Reach.Refusal e) {
      return new Stamp(request.getId(), Hashes.of(e.kind().word()));
    }
  }

  Verdict verdict(Key key, RevalidationRequest request, Pages pages)
      throws InterruptedException, IOException {
    return verdict(key, request, pages, null);
  }

  /** Reads the target only once any further change would show in its stamp. */
  Verdict verdict(Key key, RevalidationRequest request, Pages pages, @Nullable Snapshot glance)
      throws InterruptedException, IOException {
    try {
      Path target = reach.locate(key);
      Snapshot before = Snapshot.of(target, reach);
      Snapshot first = glance != null && glance.stamp() == before.stamp() ? glance : before;
      TimeUnit.NANOSECONDS.sleep(first.blindFor().toNanos());
      Verdict verdict = check(target, before, request, pages);
      verdict.setPath(key.path());
      verdict.setIdentity(MovedTargets.identityOf(target));
      verdict.setChanged(before.stamp() != Snapshot.of(target, reach).stamp());
      verdict.setStamp(hasReadFailed(verdict) ? null : before.stamp());
      return verdict;
    } catch (Reach.Refusal e) {
      Verdict verdict = Verdicts.unverified(request.getId(), key.path(), e.kind(), e.reason());
      verdict.setMissing(e.kind().equals(FindingKind.NOT_FOUND));
      verdict.setStamp(Hashes.of(e.kind().word()));
      if (verdict.getMissing() && request.getIdentity() != null) {
        moved
            .find(Path.of(key.path()), request.getIdentity())
            .ifPresent(path -> verdict.setMovedTo(path.toString()));
      }
      return verdict;
    }
  }

  private static boolean hasReadFailed(Verdict verdict) {
    return verdict.getFindings().stream()
        .anyMatch(found -> FindingKind.UNREADABLE.is(found.getKind()));
  }

  private Verdict check(Path target, Snapshot now, RevalidationRequest request, Pages pages)
      throws InterruptedException, IOException {
    long changes = pages.changes();
    int mib = (int) Math.min(digestMib, TargetCheck.bytesToCompare(target, changes) / MIB + 1);
    // The few digests of a short check need no share, so it never waits for a long one's.
    Semaphore memory = changes <= SHORT_CHANGES ? new Semaphore(mib) : digestMemory;
    while (true) {
      memory.acquire(mib);
      try (var check = new TargetCheck(bytesOf(target), now, request)) {
        check.compareWith(pages, (long) digestMib * MIB);
        check.cancelWhen(() -> request.getBackground() && memory.hasQueuedThreads());
        return check.run();
      } catch (TargetCheck.Cancelled e) {
        // A background check hands its memory to the one that waits, and starts again after it.
      } finally {
        memory.release(mib);
      }
    }
  }

  ChunkVerdict chunk(Key key, ChunkRequest request) throws InterruptedException {
    String name = request.getKey();
    try {
      Path target = reach.locate(key);
      if (!Files.isDirectory(target) || name.isEmpty()) {
        var outcome = ArrayProbe.probe(verifier, options, target, name);
        return new ChunkVerdict(name, Outcome.valueOf(outcome.name()), List.of());
      }
      KeyReport report = verifier.verifyKeys(target, List.of(name), options).get(0);
      return new ChunkVerdict(
          name,
          switch (report.state()) {
            case DECODES, ABSENT -> Outcome.INTACT;
            case DAMAGED -> Outcome.DAMAGED;
            case UNCHECKED -> Outcome.UNVERIFIED;
          },
          ArrayGrid.around(bytesOf(target), name).map(ArrayGrid::chunkShape).orElse(List.of()));
    } catch (Reach.Refusal e) {
      return new ChunkVerdict(name, Outcome.UNVERIFIED, List.of());
    }
  }

  private StoredBytes bytesOf(Path target) {
    return new StoredBytes(verifier, options, new LocalStorage(reach.roots()), target);
  }

  Census census(CensusRequest request) throws InterruptedException {
    return new CensusTaker(reach).take(request);
  }
}
