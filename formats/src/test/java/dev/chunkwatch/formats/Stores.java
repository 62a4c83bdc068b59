package dev.chunkwatch.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Zarr stores and NetCDF-3 files that real libraries write for the tests, once per run. */
public final class Stores {
  private static final Path SCRIPTS = Project.file("formats/src/test/resources/stores");
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());
  private static Path folder;

  private Stores() {}

  public static synchronized Path get(String name) {
    if (folder == null) {
      Path made = Project.file("formats/target/stores");
      Command.of("rm", "-rf", made).output();
      Command.of("mkdir", "-p", made).output();
      script(Python.CURRENT, "zarr_stores.py").with(made).output();
      script(Python.OLD, "zarr_stores.py").with(made).output();
      script(Python.CURRENT, "netcdf3_files.py").with(made).output();
      folder = made;
    }
    return folder.resolve(name);
  }

  /** The entries of a folder of them, sorted. */
  public static List<Path> in(String name) throws IOException {
    try (Stream<Path> entries = Files.list(get(name))) {
      return entries.sorted().toList();
    }
  }

  /** A copy to damage. */
  public static Path copy(String name, Path into) {
    Command.of("cp", "-r", get(name), into).output();
    return into.resolve(get(name).getFileName());
  }

  public static Command script(Python python, String name) {
    return python.command(SCRIPTS.resolve(name)).env("PYTHONDONTWRITEBYTECODE", 1);
  }

  public static VerifyReport verify(Path target) throws InterruptedException {
    return verify(target, VerifyOptions.DEFAULT);
  }

  public static VerifyReport verify(Path target, VerifyOptions options)
      throws InterruptedException {
    return VERIFIER.verify(target, options);
  }

  /** Each finding as {@code kind array chunk region}, without the parts that it lacks. */
  public static List<String> findings(VerifyReport report) {
    return report.findings().stream().map(Stores::brief).toList();
  }

  private static String brief(Finding finding) {
    Object region =
        finding.region() == null
            ? null
            : finding.region().stream().map(range -> range.start() + ":" + range.stop()).toList();
    return Stream.of(finding.kind(), finding.array(), finding.chunk(), region)
        .filter(part -> part != null && !part.equals(""))
        .map(String::valueOf)
        .collect(Collectors.joining(" "));
  }

  /** Writes a Zarr 2 array of bytes with no chunks. */
  public static Path array(Path folder, String shape, String chunks, String compressor)
      throws IOException {
    Files.createDirectories(folder);
    Files.writeString(
        folder.resolve(".zarray"),
        """
        {"zarr_format": 2, "shape": %s, "chunks": %s, "dtype": "|u1", "compressor": %s,
         "fill_value": 0, "filters": null, "order": "C"}"""
            .formatted(shape, chunks, compressor));
    return folder;
  }

  /** Writes an uncompressed Zarr 2 array with every chunk stored. */
  public static Path plainArray(Path folder, int chunks, int chunkBytes) throws IOException {
    array(folder, "[" + (long) chunks * chunkBytes + "]", "[" + chunkBytes + "]", "null");
    for (int i = 0; i < chunks; i++) {
      Files.write(folder.resolve(Integer.toString(i)), new byte[chunkBytes]);
    }
    return folder;
  }

  /** Inverts a byte; a negative offset counts from the end. */
  public static void flip(Path file, int offset) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[Math.floorMod(offset, bytes.length)] ^= (byte) 0xff;
    Files.write(file, bytes);
  }

  public static void resize(Path file, long size) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
      open.setLength(size);
    }
  }

  public static void edit(Path file, String pattern, String replacement) throws IOException {
    String text = Files.readString(file);
    assertThat(text).containsPattern(pattern);
    Files.writeString(file, text.replaceAll(pattern, replacement));
  }
}
