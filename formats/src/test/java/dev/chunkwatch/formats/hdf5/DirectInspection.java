package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.MemoryLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Checks each chunk at once and catches nothing but defects. It finds no other file. */
final class DirectInspection implements Inspection {
  private static final long MEMORY = 16 << 20;

  final List<Finding> findings = new ArrayList<>();

  static List<Finding> check(ByteSource source) throws IOException {
    DirectInspection inspection = new DirectInspection();
    Hdf5Checker.check(new MemoryLocation(Map.of(), "in-memory.h5"), source, inspection);
    return inspection.findings;
  }

  @Override
  public ByteSource open(Location file) throws IOException {
    throw new NoSuchFileException(file.toString());
  }

  @Override
  public void foundArray() {}

  @Override
  public void report(Finding finding) {
    findings.add(finding);
  }

  @Override
  public void absent(Finding run) {}

  @Override
  public void check(Chunk chunk, ByteSource source, ChunkCheck check) {
    if (check.workingBytes() > MEMORY) {
      return;
    }
    try {
      ByteBuffer stored = ByteBuffer.allocate((int) chunk.length());
      source.read(chunk.offset(), stored);
      check.check(stored.flip());
    } catch (Defect e) {
      report(e.finding());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void read(Chunk chunk, ByteSource source) {
    if (chunk.offset() < 0 || chunk.length() > source.size() - chunk.offset()) {
      throw new AssertionError(chunk + " is not in the file");
    }
  }
}
