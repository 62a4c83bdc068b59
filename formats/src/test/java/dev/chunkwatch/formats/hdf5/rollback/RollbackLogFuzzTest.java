package dev.chunkwatch.formats.hdf5.rollback;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.MemorySource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Seeded changes to real logs. {@code -Dchunkwatch.fuzz.runs=N} makes more of them. */
class RollbackLogFuzzTest {
  private static final int RUNS = Integer.getInteger("chunkwatch.fuzz.runs", 5_000);
  private static final long[] EXTREMES = {
    0,
    1,
    -1,
    135,
    1 << 18,
    Integer.MAX_VALUE,
    Long.MAX_VALUE / 2 - 1,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private final Random random = new Random(Integer.getInteger("chunkwatch.seed", 1));

  @Test
  void aChangedLogIsRefusedOrGivesTheRightCommit(@TempDir Path folder) throws Exception {
    Path file = GuardedFiles.copy("small.h5", folder);
    fuzz(Files.readAllBytes(file), Files.readAllBytes(GuardedFiles.logOf(file)));
    GuardedFiles.guarded(GuardedFiles.script("restore", file), folder).output();
    fuzz(Files.readAllBytes(file), Files.readAllBytes(GuardedFiles.displacedOf(file)));
  }

  /** The file is small, so the sample covers it all, and not even right checksums get past that. */
  private void fuzz(byte[] file, byte[] log) throws Exception {
    ByteBuffer commit = whole(read(file, log).committed());
    List<Integer> starts = new ArrayList<>(List.of(0));
    for (long at = LogHeader.BYTES; at < log.length; ) {
      starts.add((int) at);
      at = LogRecord.read(new MemorySource(log), at, log.length).next();
    }
    int refused = 0;
    for (int run = 0; run < RUNS; run++) {
      byte[] changed = change(log, starts.get(random.nextInt(starts.size())));
      int length = random.nextInt(10) == 0 ? random.nextInt(file.length) : file.length;
      try {
        RollbackLog accepted = read(Arrays.copyOf(file, length), changed);
        assertThat(whole(accepted.committed())).as("run %d", run).isEqualTo(commit);
        Optional<ByteSource> left = accepted.asLeft();
        if (left.isPresent()) {
          assertThat(whole(left.get()).limit()).isLessThan(file.length + log.length);
        }
      } catch (UnusableLogException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, RUNS - 1);
  }

  /** Changes a field of the header or a record, and mostly puts its checksum right. */
  private byte[] change(byte[] log, int start) {
    int covered = start == 0 ? LogHeader.BYTES - 4 : 28;
    ByteBuffer bytes = ByteBuffer.wrap(log.clone()).order(ByteOrder.LITTLE_ENDIAN);
    int at = start + 4 * random.nextInt(covered / 4);
    switch (random.nextInt(5)) {
      case 0 -> bytes.putLong(at, EXTREMES[random.nextInt(EXTREMES.length)]);
      case 1 -> bytes.putInt(at, bytes.getInt(at) + random.nextInt(65) - 32);
      case 2 -> bytes.putInt(at, bytes.getInt(at) ^ (1 << random.nextInt(32)));
      case 3 -> bytes.put(random.nextInt(log.length), (byte) random.nextInt());
      default -> {
        return Arrays.copyOf(log, random.nextInt(log.length));
      }
    }
    if (random.nextInt(8) > 0) {
      CRC32C checksum = new CRC32C();
      checksum.update(bytes.array(), start, covered);
      bytes.putInt(start + covered, (int) checksum.getValue());
    }
    return bytes.array();
  }

  private static RollbackLog read(byte[] file, byte[] log)
      throws IOException, UnusableLogException {
    ByteSource source = new MemorySource(log);
    ByteBuffer header = LogHeader.read(source, 0, Math.min(LogHeader.BYTES, log.length));
    return RollbackLog.read(new MemorySource(file), source, LogHeader.parse(header), false);
  }

  private static ByteBuffer whole(ByteSource source) throws IOException {
    return LogHeader.read(source, 0, Math.toIntExact(source.size()));
  }
}
