package dev.chunkwatch.revalidator.check;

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
import dev.chunkwatch.formats.storage.KnownFolders;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.storage.ReadGuard;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.revalidator.access.MovedTargetFinder;
import dev.chunkwatch.revalidator.access.ReadRateLimiter;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.revalidator.access.TargetAccess;
import dev.chunkwatch.revalidator.access.TargetMounts;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.census.CensusTaker;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.digests.ZarrArrayGrid;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Computes the answer to one request. Any number of threads may call it, and share its limits. */
public final class RequestHandler {
  private static final long SHORT_BYTES = 64 << 20;
  private static final long SHORT_CHANGES = 20_000;
  private static final long SHORT_SECONDS = 2;
  private static final int MIB = 1 << 20;

  private final TargetAccess access;
  private final MovedTargetFinder moved;
  private final Verifier verifier;
  private final VerifyOptions options;
  private final long shortBytes;
  private final long listingBytes;
  private final int digestMib;
  private final Semaphore digestMemory;

  public RequestHandler(RevalidatorConfig config) {
    this(config, Runtime.getRuntime().maxMemory());
  }

  /**
   * Three eighths of the heap are for chunks, and as much for digests. Each check may take a
   * sixteenth for listings.
   */
  RequestHandler(RevalidatorConfig config, long heapBytes) {
    long share = heapBytes / 8 * 3;
    this.listingBytes = heapBytes / 16;
    long rate = config.readBytesPerSecond();
    this.access = new TargetAccess(config);
    this.moved = new MovedTargetFinder();
    this.verifier = new Verifier(new ResourceLimits(config.threads(), share));
    this.options =
        VerifyOptions.DEFAULT.withRoots(access.roots()).withOnRead(new ReadRateLimiter(rate));
    this.shortBytes =
        rate == 0 ? SHORT_BYTES : Math.min(SHORT_BYTES / SHORT_SECONDS, rate) * SHORT_SECONDS;
    this.digestMib = (int) Math.min(share / MIB, Integer.MAX_VALUE);
    this.digestMemory = new Semaphore(digestMib, true);
  }

  private RequestHandler(RequestHandler shared, TargetAccess access, VerifyOptions options) {
    this.access = access;
    this.options = options;
    this.moved = shared.moved;
    this.verifier = shared.verifier;
    this.shortBytes = shared.shortBytes;
    this.listingBytes = shared.listingBytes;
    this.digestMib = shared.digestMib;
    this.digestMemory = shared.digestMemory;
  }

  /** A handler that shares this one's limits, and reads nothing that the guard refuses. */
  public RequestHandler guardedBy(ReadGuard guard) {
    return new RequestHandler(this, access.guardedBy(guard), options.withGuard(guard));
  }

  /** A handler that shares this one's limits, and reports the size of each read. */
  public RequestHandler reportingTo(LongConsumer onRead) {
    return new RequestHandler(this, access, options.withOnRead(options.onRead().andThen(onRead)));
  }

  /** Null for a target that cannot be accessed. */
  public @Nullable FirstLook firstLook(Key key) throws InterruptedException {
    try {
      return lookAt(key);
    } catch (TargetAccess.Inaccessible e) {
      return null;
    }
  }

  private FirstLook lookAt(Key key) throws TargetAccess.Inaccessible, InterruptedException {
    Path target = access.locate(key);
    KnownFolders folders = new KnownFolders(listingBytes);
    return new FirstLook(
        target, TargetSnapshot.of(target, access, FirstLook.MAX_FILES, folders), folders);
  }

  /** Whether a check will take no more than a few seconds. */
  public boolean isShort(@Nullable FirstLook look, DigestPages pages) {
    return look == null
        || (look.isComplete()
            && look.snapshot().bytes() <= shortBytes
            && pages.changes() <= SHORT_CHANGES);
  }

  public Stamp stamp(Key key, StampRequest request) throws InterruptedException {
    try {
      return new Stamp(request.getId(), TargetSnapshot.of(access.locate(key), access).stamp());
    } catch (TargetAccess.Inaccessible e) {
      return new Stamp(request.getId(), stampOf(e, mountLacking(key, e)));
    }
  }

  public Verdict verdict(Key key, RevalidationRequest request, DigestPages pages)
      throws InterruptedException, IOException {
    return verdict(key, request, pages, null);
  }

  /** Reads the target only once any further change would show in its stamp. */
  public Verdict verdict(
      Key key, RevalidationRequest request, DigestPages pages, @Nullable FirstLook firstLook)
      throws InterruptedException, IOException {
    try {
      FirstLook look = firstLook == null ? lookAt(key) : firstLook;
      Path target = look.target();
      TargetSnapshot before =
          look.isComplete()
              ? look.snapshot()
              : TargetSnapshot.of(target, access, Long.MAX_VALUE, look.folders());
      TimeUnit.NANOSECONDS.sleep(before.timeUntilReliable().toNanos());
      Verdict verdict = check(readerOf(target, look.folders()), before, request, pages);
      verdict.setPath(key.path());
      verdict.setIdentity(MovedTargetFinder.identityOf(target));
      verdict.setMount(TargetMounts.holding(target));
      verdict.setChanged(before.stamp() != TargetSnapshot.of(target, access).stamp());
      verdict.setStamp(Verdicts.isRefusal(verdict) ? null : before.stamp());
      return verdict;
    } catch (TargetAccess.Inaccessible e) {
      Verdict verdict =
          VerdictConverter.unverified(request.getId(), key.path(), e.kind(), e.reason());
      verdict.setMissing(e.kind().equals(FindingKind.NOT_FOUND));
      verdict.setMount(mountLacking(key, e));
      verdict.setStamp(stampOf(e, verdict.getMount()));
      if (verdict.getMissing() && request.getIdentity() != null) {
        moved
            .find(Path.of(key.path()), request.getIdentity(), access)
            .ifPresent(path -> verdict.setMovedTo(path.toString()));
      }
      return verdict;
    }
  }

  private static @Nullable String mountLacking(Key key, TargetAccess.Inaccessible why) {
    return why.kind().equals(FindingKind.NOT_FOUND)
        ? TargetMounts.lacking(Path.of(key.path()))
        : null;
  }

  private static long stampOf(TargetAccess.Inaccessible why, @Nullable String mount) {
    return StableHash.of(why.kind().word() + " " + mount);
  }

  private Verdict check(
      TargetReader reader, TargetSnapshot now, RevalidationRequest request, DigestPages pages)
      throws InterruptedException, IOException {
    long changes = pages.changes();
    int mib =
        (int) Math.min(digestMib, TargetCheck.bytesToCompare(reader.target(), changes) / MIB + 1);
    // A short check has few digests and takes no shared memory, so it never waits for a long one.
    Semaphore memory = changes <= SHORT_CHANGES ? new Semaphore(mib) : digestMemory;
    while (true) {
      memory.acquire(mib);
      try (var check = new TargetCheck(reader, now, request)) {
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

  public ChunkVerdict chunk(Key key, ChunkRequest request) throws InterruptedException {
    String name = request.getKey();
    try {
      Path target = access.locate(key);
      if (!Files.isDirectory(target) || name.isEmpty()) {
        var outcome = DatasetDecodeCheck.probe(verifier, options, target, name);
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
          ZarrArrayGrid.around(readerOf(target, KnownFolders.NONE), name)
              .map(ZarrArrayGrid::chunkShape)
              .orElse(List.of()));
    } catch (TargetAccess.Inaccessible e) {
      return new ChunkVerdict(name, Outcome.UNVERIFIED, List.of());
    }
  }

  private TargetReader readerOf(Path target, KnownFolders folders) {
    return new TargetReader(
        verifier, options, new LocalStorage(access.roots(), access.guard(), folders), target);
  }

  public Census census(CensusRequest request) throws InterruptedException {
    return new CensusTaker(access).take(request);
  }
}
