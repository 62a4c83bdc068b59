package dev.chunkwatch.revalidator.access;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.chunkwatch.formats.storage.KnownFolders;
import dev.chunkwatch.journal.FileVersions;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * What the file system says of a target's files, summed up. Two snapshots are compared with each
 * other and never with a clock, since a file server's may differ from ours.
 *
 * @param stamp a hash of names, inodes, sizes, and modification and change times. It leaves out
 *     device numbers, which differ between hosts.
 * @param version like the stamp, but without change times. A file's is as its writer journals it.
 * @param wholeSeconds whether the file system keeps no fractions of a second
 * @param takenAt by {@link System#nanoTime}
 */
public record TargetSnapshot(
    long files, long bytes, long stamp, long version, boolean wholeSeconds, long takenAt) {
  private static final String ATTRIBUTES =
      "unix:ino,size,lastModifiedTime,ctime,isDirectory,isRegularFile,isSymbolicLink";

  /** A second, and a little more for the tick of the kernel's clock. */
  private static final Duration TIME_STEP = Duration.ofMillis(1050);

  /** Stands for the target itself, in place of the hash of a name. */
  private static final long TARGET = 0;

  public static TargetSnapshot of(Path target, TargetAccess access) throws InterruptedException {
    return of(target, access, Long.MAX_VALUE, KnownFolders.NONE);
  }

  /**
   * Stops once it has seen more than {@code maxFiles}. It lists only the folders that are not
   * {@code known}, and leaves there what it has learnt.
   */
  public static TargetSnapshot of(
      Path target, TargetAccess access, long maxFiles, KnownFolders known)
      throws InterruptedException {
    refreshAttributes(target);
    Walk walk = new Walk(target, access, maxFiles, known);
    walk.visit(target, TARGET);
    return new TargetSnapshot(
        walk.files,
        walk.bytes,
        walk.stamp,
        walk.version,
        walk.files > 0 && !walk.fractions,
        System.nanoTime());
  }

  /** How long a change could still leave the stamp as it is, given whole-second timestamps. */
  public Duration timeUntilReliable() {
    Duration left = TIME_STEP.minusNanos(System.nanoTime() - takenAt);
    return wholeSeconds && !left.isNegative() ? left : Duration.ZERO;
  }

  /** Opens a file, which makes an NFS client ask its server instead of its cache. */
  private static void refreshAttributes(Path target) {
    try {
      if (Files.isRegularFile(target)) {
        FileChannel.open(target).close();
      }
    } catch (IOException e) {
      // The check reports a file that cannot be opened.
    }
  }

  private static final class Walk {
    private final Path target;
    private final TargetAccess access;
    private final long maxFiles;
    private final KnownFolders known;
    private final Set<Path> followed = new HashSet<>();
    private long files;
    private long bytes;
    private long stamp;
    private long version;
    private boolean fractions;

    Walk(Path target, TargetAccess access, long maxFiles, KnownFolders known) {
      this.known = known;
      this.target = target;
      this.access = access;
      this.maxFiles = maxFiles;
    }

    /**
     * Returns the size as {@link KnownFolders} has it. {@code name} is a hash of the path below the
     * target.
     */
    long visit(Path path, long name) throws InterruptedException {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      try {
        access.guard().reach(path);
        Map<String, Object> status = Files.readAttributes(path, ATTRIBUTES, NOFOLLOW_LINKS);
        if (Boolean.TRUE.equals(status.get("isDirectory"))) {
          list(path, name);
          return KnownFolders.FOLDER;
        }
        long size = count(status, name);
        if (Boolean.TRUE.equals(status.get("isRegularFile"))) {
          return size;
        } else if (Boolean.TRUE.equals(status.get("isSymbolicLink"))) {
          follow(path.toRealPath(), name);
        }
      } catch (IOException | DirectoryIteratorException e) {
        stamp += StableHash.mix(name, 0);
      }
      return KnownFolders.UNKNOWN;
    }

    private void list(Path folder, long name) throws IOException, InterruptedException {
      List<KnownFolders.Entry> listed = known.remove(folder);
      if (listed != null) {
        visitAll(folder, name, listed.stream().map(KnownFolders.Entry::name).iterator());
        return;
      }
      try (DirectoryStream<Path> entries = access.guard().list(folder)) {
        visitAll(folder, name, entries.iterator());
      }
    }

    /** Past {@code maxFiles} it only notes the names, which spares a later walk the listing. */
    private void visitAll(Path folder, long name, Iterator<Path> paths)
        throws InterruptedException {
      List<KnownFolders.Entry> entries = new ArrayList<>();
      boolean fits = true;
      while (paths.hasNext() && (fits || files <= maxFiles)) {
        Path last = paths.next().getFileName();
        long size =
            files > maxFiles
                ? KnownFolders.UNKNOWN
                : visit(folder.resolve(last), StableHash.mix(name, StableHash.of(last.toString())));
        fits = fits && known.fits(entries.size() + 1);
        if (fits) {
          entries.add(new KnownFolders.Entry(last, size));
        }
      }
      if (fits) {
        known.add(folder, entries);
      }
    }

    private void follow(Path real, long name) throws InterruptedException {
      boolean elsewhere = !real.startsWith(target) && !target.startsWith(real);
      if (elsewhere && access.permits(real) && followed.add(real)) {
        visit(real, name);
      }
    }

    private long count(Map<String, Object> status, long name) {
      long inode = (Long) requireNonNull(status.get("ino"));
      long size = (Long) requireNonNull(status.get("size"));
      FileTime modified = (FileTime) requireNonNull(status.get("lastModifiedTime"));
      FileTime changed = (FileTime) requireNonNull(status.get("ctime"));
      long state = FileVersions.of(inode, size, modified.toInstant());
      version += name == TARGET ? state : StableHash.mix(name, state);
      stamp += StableHash.mix(StableHash.mix(name, state), changed.to(TimeUnit.NANOSECONDS));
      fractions |= changed.to(TimeUnit.NANOSECONDS) % 1_000_000_000 != 0;
      bytes += size;
      files++;
      return size;
    }
  }
}
