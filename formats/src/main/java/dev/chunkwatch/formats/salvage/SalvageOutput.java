package dev.chunkwatch.formats.salvage;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.UUID;

/** A file that is written under a hidden name, and gets its own only once it is whole. */
public final class SalvageOutput implements Closeable {
  private final Path path;
  private final Path draft;
  private final FileChannel channel;

  public SalvageOutput(Path path, OutputAccess access) throws IOException {
    if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
      throw new FileAlreadyExistsException(path.toString());
    }
    this.path = path;
    draft = path.resolveSibling(".chunkwatch-" + UUID.randomUUID() + ".partial");
    channel = access.createFile(draft);
    draft.toFile().deleteOnExit();
  }

  public void write(long offset, ByteBuffer bytes) {
    try {
      ByteBuffer rest = bytes.slice();
      while (rest.hasRemaining()) {
        channel.write(rest, offset + rest.position());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(new IOException(path + ": " + e.getMessage(), e));
    }
  }

  public void append(ByteBuffer bytes) throws IOException {
    write(channel.size(), bytes);
  }

  /** Repeats a value over bytes that were not written yet. An empty value stands for zeros. */
  public void fill(long offset, long length, ByteBuffer value) {
    if (length > draft.toFile().getUsableSpace()) {
      throw new UncheckedIOException(
          new IOException(path + ": there is no room for " + length + " bytes of fill values"));
    } else if (length > 0 && SalvageInput.isBlank(value)) {
      write(offset + length - 1, ByteBuffer.allocate(1));
    } else if (length > 0) {
      int size = value.remaining();
      ByteBuffer piece = ByteBuffer.allocate(Math.max(1, SalvageInput.PIECE / size) * size);
      while (piece.hasRemaining()) {
        piece.put(value.slice());
      }
      for (long done = 0; done < length; done += piece.limit()) {
        write(offset + done, piece.slice(0, (int) Math.min(piece.limit(), length - done)));
      }
    }
  }

  public void publish() throws IOException {
    channel.force(true);
    try {
      // Unlike a rename, a link never replaces a file that has appeared since.
      Files.createLink(path, draft);
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (FileSystemException | UnsupportedOperationException noLinksHere) {
      Files.move(draft, path);
    }
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      Files.deleteIfExists(draft);
    }
  }
}
