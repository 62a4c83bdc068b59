package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Writer;
import java.util.Set;

/** Knows the common tools that handle a target's files without understanding them. */
public final class FileTools {
  private static final Set<String> COPIERS =
      Set.of("cat", "cp", "cpio", "dd", "install", "mv", "rclone", "rsync", "scp", "tar", "unzip");

  private static final Set<String> CLEANERS = Set.of("find", "rm", "shred", "unlink");

  private FileTools() {}

  public static boolean isCopier(Writer writer) {
    return COPIERS.contains(nameOf(writer));
  }

  public static boolean isCleaner(Writer writer) {
    return CLEANERS.contains(nameOf(writer));
  }

  private static String nameOf(Writer writer) {
    String program = writer.getProgram();
    int end = (program + " ").indexOf(' ');
    return program.substring(program.lastIndexOf('/', end) + 1, end);
  }
}
