package dev.chunkwatch.agent.shipping;

import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MountTable;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Measures the free space under the targets that are being written. A file system can hang, so this
 * happens on another thread, one measurement at a time, and a round never waits for it.
 */
final class SpaceSampler {
  /** Beyond this many folders, only one on each mount is measured for each run. */
  private static final int MAX_FOLDERS = 4;

  private final InodeCounter inodes = new InodeCounter();
  private CompletableFuture<List<Sample>> running = CompletableFuture.completedFuture(List.of());

  /** {@code follower} is one of a job's writers to that file system. */
  record Sample(JournalFollower follower, long time, SpaceSample space) {
    Source source() {
      String limit = Objects.requireNonNullElse(space.getFolder(), space.getMount());
      return new Source(follower.name().run(), limit);
    }
  }

  /** What a series of samples is about. */
  record Source(String run, String mountOrQuota) {}

  /** Returns the samples of a finished measurement, each only once. */
  List<Sample> collect() {
    if (!running.isDone()) {
      return List.of();
    }
    List<Sample> samples = running.exceptionally(error -> List.of()).join();
    running = CompletableFuture.completedFuture(List.of());
    return samples;
  }

  /** Starts to measure the space under these targets, unless the last measurement still runs. */
  void start(Map<Key, JournalFollower> written, long now) {
    if (running.isDone() && !written.isEmpty()) {
      running = CompletableFuture.supplyAsync(() -> measure(written, now));
    }
  }

  private List<Sample> measure(Map<Key, JournalFollower> written, long now) {
    MountTable mounts = MountTable.read();
    Map<Path, Optional<SpaceSample>> byFolder = new HashMap<>();
    Map<Path, Optional<SpaceSample>> byQuotaRoot = new HashMap<>();
    Set<List<Object>> asked = new HashSet<>();
    Map<Source, Sample> samples = new HashMap<>();
    written.forEach(
        (key, follower) -> {
          Path target = Path.of(key.path());
          Path folder = target.getParent();
          MountTable.Mount mount = mounts.holding(target).orElse(null);
          if (folder == null || mount == null) {
            return;
          }
          String run = follower.name().run();
          boolean first = asked.add(List.of(run, mount.name()));
          if (first || byFolder.containsKey(folder) || byFolder.size() < MAX_FOLDERS) {
            byFolder
                .computeIfAbsent(
                    folder,
                    same ->
                        quotaRoot(folder, mount)
                            .flatMap(
                                top ->
                                    byQuotaRoot.computeIfAbsent(
                                        top, it -> measure(folder, top, mount, key, now))))
                .map(space -> new Sample(follower, now, space))
                .ifPresent(sample -> samples.put(sample.source(), sample));
          }
        });
    return new ArrayList<>(samples.values());
  }

  /**
   * The top folder of the project quota that covers a folder, or else the mount point. A quota
   * appears as the file system's size, but only when a folder under it is queried.
   */
  private static Optional<Path> quotaRoot(Path folder, MountTable.Mount mount) {
    Path top = folder.startsWith(mount.point()) ? folder : mount.point();
    long size = top.toFile().getTotalSpace();
    if (size == 0) {
      return Optional.empty();
    }
    while (!top.equals(mount.point()) && hasSize(top.resolve("..").normalize(), size)) {
      top = top.resolve("..").normalize();
    }
    return Optional.of(top);
  }

  /** Compares within 1%, since some file systems report a size that drifts as they fill. */
  private static boolean hasSize(Path folder, long size) {
    return Math.abs(folder.toFile().getTotalSpace() - size) <= size / 100;
  }

  private Optional<SpaceSample> measure(
      Path asked, Path top, MountTable.Mount mount, Key key, long now) {
    File folder = (asked.startsWith(top) ? asked : top).toFile();
    InodeCounter.Count count = inodes.count(top, folder.toPath(), now);
    long free = folder.getUsableSpace();
    long total = folder.getTotalSpace();
    if (total == 0 || !folder.exists()) {
      return Optional.empty();
    }
    return Optional.of(
        new SpaceSample(
            mount.point().toString(),
            mount.type(),
            key.host() == null,
            free,
            total,
            top.equals(mount.point()) ? null : top.toString(),
            count == null ? null : count.free(),
            count == null ? null : count.total()));
  }
}
