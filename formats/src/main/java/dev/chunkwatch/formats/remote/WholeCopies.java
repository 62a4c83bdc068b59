package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** Temporary copies of the last few objects that a server sent whole when asked for a range. */
final class WholeCopies {
  private static final int MAX_COPIES = 4;

  private final Map<RemoteObject, FileChannel> copies = new LinkedHashMap<>(16, 0.75f, true);

  /** False if there is no copy. */
  synchronized boolean read(RemoteObject object, long offset, byte[] into, int length)
      throws IOException {
    copies.values().removeIf(copy -> !copy.isOpen());
    FileChannel copy = copies.get(object);
    return copy != null
        && Channels.newInputStream(copy.position(offset)).readNBytes(into, 0, length) == length;
  }

  synchronized void keep(RemoteObject object, InputStream body) throws IOException {
    if (copies.containsKey(object)) {
      return;
    }
    if (copies.size() == MAX_COPIES) {
      Iterator<FileChannel> oldest = copies.values().iterator();
      oldest.next().close();
      oldest.remove();
    }
    FileChannel copy = create(object.size());
    try {
      if (body.transferTo(Channels.newOutputStream(copy)) != object.size()) {
        throw RemoteObject.cutShort();
      }
    } catch (IOException e) {
      copy.close();
      throw e;
    }
    copies.put(object, copy);
  }

  /** The file has no name once it is open, so nothing is left behind. */
  private static FileChannel create(long size) throws IOException {
    Path folder = Path.of(System.getProperty("java.io.tmpdir"));
    if (!Files.isWritable(folder) || folder.toFile().getUsableSpace() < size) {
      throw new RequestFailure(
          "the server ignores Range, and " + folder + " has no room for a copy", false);
    }
    return FileChannel.open(
        Files.createTempFile(folder, "chunkwatch-download", ""),
        StandardOpenOption.READ,
        StandardOpenOption.WRITE,
        StandardOpenOption.DELETE_ON_CLOSE);
  }
}
