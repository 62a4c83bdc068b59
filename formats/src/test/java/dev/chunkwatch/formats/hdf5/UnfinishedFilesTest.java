package dev.chunkwatch.formats.hdf5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.MemorySource;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UnfinishedFilesTest {
  private static final int KILLED = 137;
  private static final int BLOCKS = 150;

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(Python.class)
  void aKilledSwmrFileIsCheckedAsFarAsItWasFlushed(Python python) {
    VerifyReport flushed = Hdf5Fixtures.verify(killSwmrWriter(python, "flushed", "--gzip"));
    assertThat(flushed.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(Hdf5Fixtures.findings(flushed)).containsExactly("unclosed");
    assertThat(flushed.chunks()).isEqualTo(BLOCKS - BLOCKS % 16);

    VerifyReport unflushed = Hdf5Fixtures.verify(killSwmrWriter(python, "unflushed"));
    assertThat(Hdf5Fixtures.findings(unflushed)).containsExactly("unclosed");
    assertThat(unflushed.arrays()).isEqualTo(2);
    assertThat(unflushed.chunks()).isZero();
  }

  @ParameterizedTest
  @EnumSource(Python.class)
  void aFileWithOnlyItsSuperblockSaysHowManyBytesAreUnreachable(Python python) throws IOException {
    Path file = killSwmrWriter(python, "superblock-only");
    VerifyReport report = Hdf5Fixtures.verify(file);
    assertThat(report.outcome()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(Hdf5Fixtures.findings(report)).containsExactly("unclosed", "never-flushed");
    assertThat(report.findings().get(1).detail())
        .contains("no metadata was ever flushed", " " + (Files.size(file) - 48) + " bytes");
  }

  @ParameterizedTest
  @EnumSource(Python.class)
  void aKilledWriterOfTheDefaultFormatLeavesAnIncompleteFile(Python python) {
    Path file = folder.resolve("killed.h5");
    assertThat(Hdf5Fixtures.script(python, "writers.py", "flushed", file).run().status())
        .isEqualTo(KILLED);
    assertThat(Hdf5Fixtures.findings(Hdf5Fixtures.verify(file))).containsExactly("unclosed");
    assertThat(Hdf5Fixtures.verify(file).chunks()).isEqualTo(4);

    Hdf5Fixtures.script(python, "writers.py", "unflushed", file).run();
    assertThat(Hdf5Fixtures.findings(Hdf5Fixtures.verify(file)))
        .containsExactly("unclosed", "never-flushed");
  }

  @Test
  void aFileIsNeverCalledDamagedWhileASwmrWriterChangesIt() {
    Path file = folder.resolve("live.h5");
    try (Command.Running writer =
        Hdf5Fixtures.script(Python.CURRENT, "writers.py", "live", file).start()) {
      await().atMost(Duration.ofMinutes(1)).until(() -> writer.out().contains("ready"));
      Set<Long> sizes = new HashSet<>();
      while (sizes.size() < 40) {
        assertThat(writer.process().isAlive()).as(writer.err()).isTrue();
        VerifyReport report = Hdf5Fixtures.verify(file);
        assertThat(report.outcome()).as("%s", report.findings()).isEqualTo(Outcome.INCOMPLETE);
        sizes.add(report.chunks());
      }
    }
  }

  @Test
  void aChunkThatStaysWrongIsDamagedEvenWhileASwmrWriterGoesOn() throws IOException {
    Path file = folder.resolve("live.h5");
    try (Command.Running writer =
        Hdf5Fixtures.script(Python.CURRENT, "writers.py", "live", file).start()) {
      await().atMost(Duration.ofMinutes(1)).until(() -> writer.out().contains("ready"));
      try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
        bytes.seek(Long.parseLong(writer.out().strip().replace("ready ", "")) + 4);
        bytes.writeInt(0xbadbad);
      }
      assertThat(Hdf5Fixtures.findings(Hdf5Fixtures.verify(file)))
          .containsExactly("undecodable settled [0] 0:100", "unclosed");
    }
  }

  @Test
  void aTornReadOfAnOpenFilesMetadataIsRepeated() throws IOException {
    byte[] bytes = Files.readAllBytes(killSwmrWriter(Python.CURRENT, "flushed"));
    Set<Long> torn = new HashSet<>();
    ByteSource tearing =
        new MemorySource(bytes) {
          @Override
          public void read(long offset, ByteBuffer into) throws IOException {
            int last = into.limit() - 1;
            super.read(offset, into);
            if (offset > 0 && last > 16 && torn.add(offset)) {
              into.put(last, (byte) ~into.get(last));
            }
          }
        };
    assertThat(DirectInspection.check(tearing))
        .extracting(finding -> finding.kind().word())
        .containsExactly("unclosed");
    assertThat(torn).hasSizeGreaterThan(5);
  }

  @Test
  void aKilledFileThatIsAlsoCutIsDamaged() throws IOException {
    Path file = killSwmrWriter(Python.CURRENT, "flushed");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), 1 << 20));
    VerifyReport report = Hdf5Fixtures.verify(file);
    assertThat(report.outcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(Hdf5Fixtures.findings(report))
        .contains("truncated events [15, 0] 7680:8192,0:16")
        .noneMatch(finding -> finding.contains("[14, 0]"));
  }

  private Path killSwmrWriter(Python python, String mode, Object... more) {
    Command writer =
        python
            .command(Project.file("examples/swmr_killed.py"), folder, "--mode", mode)
            .with("--blocks", BLOCKS, "--pause", 0)
            .with(more);
    assertThat(writer.run().status()).isEqualTo(KILLED);
    return folder.resolve("events.h5");
  }
}
