package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Keeps a process from reading more of the local file system than somebody else could. It refuses
 * with {@link java.nio.file.AccessDeniedException}, whether or not anything is at the path. Any
 * thread may use it.
 */
public interface ReadGuard {
  /** Leaves all to the kernel. */
  ReadGuard NONE =
      new ReadGuard() {
        @Override
        public void reach(Path path) {}

        @Override
        public <T> T open(Path path, Opener<T> opener) throws IOException {
          return opener.open(path);
        }
      };

  /** Opens a file or folder by the path that it is given, which is valid only during the call. */
  interface Opener<T> {
    T open(Path permitted) throws IOException;
  }

  /** Returns if one may learn what is at an absolute path, following its links. */
  void reach(Path path) throws IOException;

  /** Opens a file or a folder, if one may read it. */
  <T> T open(Path path, Opener<T> opener) throws IOException;

  default boolean canReach(Path path) {
    try {
      reach(path);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Lists a folder. Only the entries' file names are valid. */
  default DirectoryStream<Path> list(Path folder) throws IOException {
    return open(folder, Files::newDirectoryStream);
  }
}
