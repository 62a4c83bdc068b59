package dev.chunkwatch.agent.spool;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.chunkwatch.agent.liveness.ProcFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The exclusive right to serve a folder: a POSIX lock on a file in it. The file holds the pid. */
public final class AgentLock implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(AgentLock.class);

  private final Path file;
  private final FileChannel channel;

  private AgentLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /** Takes the lock. Returns empty if another process holds it. */
  public static Optional<AgentLock> take(Path file) throws IOException {
    // The file is private, since anyone who could read it could lock it and keep every agent out.
    FileChannel channel =
        FileChannel.open(
            file,
            Set.of(CREATE, WRITE, NOFOLLOW_LINKS),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    if (channel.tryLock() == null) {
      channel.close();
      return Optional.empty();
    }
    try {
      channel.write(
          ByteBuffer.wrap("%-10d\n".formatted(ProcessHandle.current().pid()).getBytes(US_ASCII)));
    } catch (IOException e) {
      // Continue without the pid: shipping is what frees space in a full spool.
      LOG.warn("cannot write to {}: {}", file, e.getMessage());
    }
    return Optional.of(new AgentLock(file, channel));
  }

  /**
   * The pids that hold a lock on a file with this one's inode number. Trying the lock would make a
   * starting agent fail, so this reads {@code /proc/locks}.
   */
  public static List<Long> holders(Path file) throws IOException {
    try {
      String inode = ":" + Files.getAttribute(file, "unix:ino");
      return ProcFiles.lines(Path.of("/proc/locks")).stream()
          .map(line -> line.split(" +", -1))
          .filter(lock -> lock.length > 5 && lock[1].equals("POSIX") && lock[5].endsWith(inode))
          .map(lock -> Long.parseLong(lock[4]))
          .toList();
    } catch (FileSystemException e) {
      return List.of();
    }
  }

  /** Returns false once the spool has been deleted. */
  public boolean fileExists() {
    return Files.exists(file);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
