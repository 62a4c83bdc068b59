package dev.chunkwatch.agent;

import dev.chunkwatch.avro.SpaceSample;
import dev.chunkwatch.schemas.Key;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Measures the free space under the targets that are being written. A file system can hang, so this
 * happens on another thread, one measurement at a time, and a round never waits for it.
 */
final class SpaceSampler {
  private CompletableFuture<List<Sample>> running = CompletableFuture.completedFuture(List.of());

  /** {@code follower} is one of a job's writers to that file system. */
  record Sample(Follower follower, long time, SpaceSample space) {}

  /** What the last measurement found, once. */
  List<Sample> collect() {
    if (!running.isDone()) {
      return List.of();
    }
    List<Sample> samples = running.exceptionally(error -> List.of()).join();
    running = CompletableFuture.completedFuture(List.of());
    return samples;
  }

  /** Starts to measure where these targets lie, unless the last measurement still runs. */
  void start(Map<Key, Follower> written, long now) {
    if (running.isDone() && !written.isEmpty()) {
      running = CompletableFuture.supplyAsync(() -> measure(written, now));
    }
  }

  private static List<Sample> measure(Map<Key, Follower> written, long now) {
    Mounts mounts = Mounts.read();
    Map<List<String>, Sample> byJobAndMount = new HashMap<>();
    written.forEach(
        (key, follower) ->
            mounts
                .holding(Path.of(key.path()))
                .ifPresent(
                    mount ->
                        byJobAndMount.computeIfAbsent(
                            List.of(follower.name().run(), mount.point().toString()),
                            unused -> measure(mount, key, follower, now))));
    return new ArrayList<>(byJobAndMount.values());
  }

  private static @Nullable Sample measure(
      Mounts.Mount mount, Key key, Follower follower, long now) {
    // Asked of the target and not of the mount: a project's quota shows as its folder's size.
    File target = new File(key.path());
    long total = target.getTotalSpace();
    long free = target.getUsableSpace();
    if (total == 0 || !target.exists()) {
      return null;
    }
    return new Sample(
        follower,
        now,
        new SpaceSample(mount.point().toString(), mount.type(), key.host() == null, free, total));
  }
}
