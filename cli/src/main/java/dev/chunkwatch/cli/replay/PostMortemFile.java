package dev.chunkwatch.cli.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.console.pages.PostMortemPage;
import dev.chunkwatch.streams.replay.story.Story;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * The file that {@code --html} writes. It replaces only an earlier page, so that a typo cannot
 * destroy data.
 */
record PostMortemFile(Path path) {
  private static final int HEAD_BYTES = 8192;

  /** Refuses an unusable path. Call it before the replay, which may take long. */
  void check() throws IOException {
    Path folder = path.toAbsolutePath().getParent();
    if (folder == null || Files.isDirectory(path)) {
      throw new Refusal(path + " is a folder; give --html a file's name");
    } else if (!Files.isWritable(Files.exists(path) ? path : folder)) {
      throw new Refusal("cannot write " + path + "; give --html another name");
    } else if (Files.isRegularFile(path)) {
      try (InputStream old = Files.newInputStream(path)) {
        String head = new String(old.readNBytes(HEAD_BYTES), UTF_8);
        // An empty file, as mktemp makes, may be replaced.
        if (!head.isEmpty() && !PostMortemPage.isStartOfOne(head)) {
          throw new Refusal(path + " exists, and is no earlier report; give --html a new name");
        }
      }
    }
  }

  void write(Story story) throws IOException {
    // Check again, because --export may just have made a file of this name.
    check();
    // The page has paths and command lines, so it is for its owner alone.
    Set<PosixFilePermission> mode = PosixFilePermissions.fromString("rw-------");
    if (Files.notExists(path)) {
      Files.newByteChannel(
              path,
              Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
              PosixFilePermissions.asFileAttribute(mode))
          .close();
    } else if (Files.isRegularFile(path) && !Files.getPosixFilePermissions(path).equals(mode)) {
      Files.setPosixFilePermissions(path, mode);
    }
    Files.write(path, PostMortemPage.of(story).getBytes(UTF_8));
  }
}
