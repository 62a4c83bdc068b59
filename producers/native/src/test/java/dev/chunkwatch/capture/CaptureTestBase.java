package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32C;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs real programs under the capture library, each test with a spool and a folder of its own. */
abstract class CaptureTestBase {
  static final Path LIBEXEC = Project.file("producers/native/target/libexec");

  private static final Map<List<Object>, Path> COMPILED = new ConcurrentHashMap<>();

  static {
    // Other modules' tests may be keeping every core busy.
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  /** Where the job runs. */
  Path out;

  Path spool;

  @BeforeEach
  void makeFolders(@TempDir Path folder) throws IOException {
    out = Files.createDirectory(folder.toRealPath().resolve("out"));
    spool = Files.createDirectory(out.resolveSibling("spool"));
  }

  Command captured(Command command) {
    return command
        .in(out)
        .env("LD_PRELOAD", LIBEXEC.resolve("libchunkwatch.so"))
        .env("CHUNKWATCH_SPOOL", spool);
  }

  /** Has a captured command load a copy of the library that has no Python hook beside it. */
  Command withoutHook(Command captured) {
    Path library = out.resolveSibling("libchunkwatch.so");
    Command.of("cp", LIBEXEC.resolve("libchunkwatch.so"), library).output();
    return captured.env("LD_PRELOAD", library);
  }

  /** One case of a C program that is built on cases.h. */
  Command testCase(String program, String name) {
    return captured(
        Command.of(compiled(Project.program("gcc"), source(program), "-pthread"), name));
  }

  Command shell(String script) {
    return captured(Command.of("bash", "-ec", script));
  }

  static Path example(String name) {
    return Project.file("examples/" + name);
  }

  static Path source(String name) {
    return Project.file("producers/native/src/test/programs/" + name);
  }

  /** Compiles a program once for all tests. */
  static Path compiled(Path compiler, Path source, Object... flags) {
    return COMPILED.computeIfAbsent(
        List.of(compiler, source, List.of(flags)),
        key -> {
          Path folder = LIBEXEC.resolveSibling("programs/" + Integer.toHexString(key.hashCode()));
          Path program = folder.resolve(source.getFileName().toString().replaceAll("\\..*", ""));
          Command.of("mkdir", "-p", folder).output();
          Command.of(compiler, "-o", program, source).with(flags).in(folder).output();
          return program;
        });
  }

  List<Journal> journals() {
    return Journal.allIn(spool);
  }

  Journal onlyJournal() {
    List<Journal> journals = journals();
    assertThat(journals).hasSize(1);
    return journals.get(0);
  }

  /** The entries of a type, from every process. */
  <T extends Entry> List<T> all(Class<T> type) {
    return journals().stream().flatMap(journal -> journal.all(type).stream()).toList();
  }

  /** The entries of these types, from every process. */
  List<Entry> only(Class<?>... types) {
    return all(Entry.class).stream().filter(e -> List.of(types).contains(e.getClass())).toList();
  }

  Entry.Opened opened(int handle, Entry.Format format, Entry.Access access, String name) {
    return new Entry.Opened(handle, format, access, false, false, path(name));
  }

  String path(String name) {
    return out.resolve(name).toString();
  }

  static int crc32c(byte[] bytes, long offset, long length) {
    CRC32C digest = new CRC32C();
    digest.update(bytes, (int) offset, (int) length);
    return (int) digest.getValue();
  }

  /**
   * Checks every digest that no later write overlaps against the file, which must be the only one
   * written. Returns how many bytes that covered.
   */
  long bytesWithMatchingDigests(String name) throws IOException {
    byte[] bytes = Files.readAllBytes(out.resolve(name));
    List<Entry.Wrote> standing = new ArrayList<>();
    for (Entry.Wrote wrote : all(Entry.Wrote.class)) {
      standing.removeIf(
          old ->
              old.offset() < wrote.offset() + wrote.length()
                  && wrote.offset() < old.offset() + old.length());
      standing.add(wrote);
    }
    standing.removeIf(wrote -> !wrote.digested() || wrote.offset() + wrote.length() > bytes.length);
    assertThat(standing)
        .allMatch(wrote -> wrote.digest() == crc32c(bytes, wrote.offset(), wrote.length()));
    return standing.stream().mapToLong(Entry.Wrote::length).sum();
  }

  /** Checks the last digest of each key against the store, and returns those keys. */
  List<String> keysWithMatchingDigests(String store) throws IOException {
    Map<String, Entry.ChunkWritten> last = new HashMap<>();
    for (Journal journal : journals()) {
      Map<Integer, String> roots = new HashMap<>();
      journal.all(Entry.Opened.class).forEach(opened -> roots.put(opened.handle(), opened.path()));
      journal.all(Entry.ChunkWritten.class).stream()
          .filter(written -> roots.get(written.handle()).equals(path(store)))
          .forEach(written -> last.put(written.key(), written));
    }
    last.values().removeIf(written -> !written.digested());
    for (Entry.ChunkWritten written : last.values()) {
      byte[] bytes = Files.readAllBytes(out.resolve(store).resolve(written.key()));
      assertThat(written.length()).as(written.key()).isEqualTo(bytes.length);
      assertThat(written.digest()).as(written.key()).isEqualTo(crc32c(bytes, 0, bytes.length));
    }
    return last.keySet().stream().sorted().toList();
  }
}
