package dev.chunkwatch.formats.storage;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;

/** A regular file of the local file system. */
final class FileSource implements ByteSource {
  private static final Set<OpenOption> READ_ONLY =
      Set.of(StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS);

  private final Path path;
  private final FileChannel channel;
  private final long size;
  private final ReadGuard guard;

  private FileSource(Path path, FileChannel channel, long size, ReadGuard guard) {
    this.path = path;
    this.channel = channel;
    this.size = size;
    this.guard = guard;
  }

  /** Opens a path that is known to be permitted and a regular file, not a link to one. */
  static ByteSource open(Path file, ReadGuard guard) throws IOException {
    // A guard may give a link of its own to the file that it has judged.
    FileChannel channel =
        guard.open(
            file,
            given ->
                given.equals(file) ? FileChannel.open(file, READ_ONLY) : FileChannel.open(given));
    try {
      return new FileSource(file, channel, channel.size(), guard);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    if (offset < 0 || offset > Long.MAX_VALUE - into.remaining()) {
      throw new EOFException("no file has a byte " + Long.toUnsignedString(offset));
    }
    for (long at = offset; into.hasRemaining(); ) {
      int read = channel.read(into, at);
      if (read < 0) {
        throw new EOFException("the file ends before byte " + at);
      }
      at += read;
    }
  }

  @Override
  public Optional<SideFile> sideFile(SideFile.Kind kind) throws IOException {
    return LocalSideFiles.find(path, kind, guard);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
