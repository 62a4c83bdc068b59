package dev.chunkwatch.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The producer API together with the real launcher, agent and capture library. */
class JvmWriterIT {
  private static final Path HOME = Project.file("cli/target/dist");

  @TempDir Path folder;

  @Test
  void aWriterAloneStartsAllThatItsVerdictsNeed() throws IOException {
    Spool spool = new Spool(folder.resolve("spool"));
    try {
      writer(DemoWriters.Task.BOTH_FORMATS, "out").env("CHUNKWATCH_JOB", "alone").output();
      await().atMost(Duration.ofMinutes(2)).until(() -> spool.journals().isEmpty());

      String verdicts = chunkwatch("status", "--job", "alone", "--wait", "--json").output();

      assertThat(verdicts.lines()).hasSize(2).allMatch(line -> line.contains("\"intact\""));
    } finally {
      chunkwatch("down").output();
    }
  }

  @Test
  void underCaptureAWriteIsRecordedOnceAndWithTheVersionThatTheApiGives() throws IOException {
    Spool spool = new Spool(folder.resolve("spool"));
    spool.prepare();
    List<Entry.ChunkWritten> writes = new ArrayList<>();
    try (FileChannel agent =
        FileChannel.open(spool.agentLock(), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      agent.lock();
      writer(DemoWriters.Task.ZARR, "out.zarr")
          .env("LD_PRELOAD", HOME.resolve("libexec/libchunkwatch.so"))
          .output();
      writer(DemoWriters.Task.FIRST_HALF, "out.zarr").output();
    }

    for (var journal : spool.journals().keySet()) {
      try (JournalReader reader = new JournalReader(spool, journal, 0, 0)) {
        reader.read(
            (position, time, entry) -> {
              if (entry instanceof Entry.ChunkWritten write && write.key().equals("c/0")) {
                writes.add(write);
              }
            });
      }
    }
    writes.sort(Comparator.comparing(write -> write.replaced() != Entry.ABSENT));
    assertThat(writes).hasSize(2);
    assertThat(writes.get(1).basedOn()).isEqualTo(writes.get(0).produced()).isNotZero();
  }

  private Command writer(DemoWriters.Task task, String target) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    return Command.of(
            java,
            "-cp",
            HOME + "/lib/*:" + HOME + "/lib/libraries/*",
            DemoWriters.class.getName(),
            task,
            target)
        .in(folder)
        .env(places())
        .env("CHUNKWATCH_HOME", HOME);
  }

  private Command chunkwatch(Object... arguments) {
    return Command.of(HOME.resolve("bin/chunkwatch")).with(arguments).env(places());
  }

  private Map<String, Path> places() {
    return Map.of(
        "CHUNKWATCH_SPOOL", folder.resolve("spool"), "CHUNKWATCH_DATA", folder.resolve("data"));
  }
}
