package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A target that is written through a map that outlives its descriptor. */
class MappingsTest extends CaptureTestBase {
  private static final String MAP =
      """
      import ctypes, mmap, os
      libc, size = ctypes.CDLL(None), ctypes.c_size_t(4096)
      libc.mmap.restype = ctypes.c_void_p
      fd = os.open("a.nc", os.O_RDWR)
      at = libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, fd, ctypes.c_long(0))
      os.close(fd)
      ctypes.memset(at + 1024, 1, 1024)
      unmap, die = lambda: libc.munmap(ctypes.c_void_p(at), size), lambda: os.kill(os.getpid(), 9)
      """;

  @ParameterizedTest
  @CsvSource({"die(), false", "unmap(); die(), true", "pass, true"})
  void itIsFinishedOnlyOnceItIsUnmappedOrTheProcessExits(String ending, boolean finished)
      throws IOException {
    Files.write(out.resolve("a.nc"), Arrays.copyOf(new byte[] {'C', 'D', 'F', 1}, 4096));

    captured(Python.CURRENT.command("-c", MAP + ending)).run();

    assertThat(all(Entry.Opened.class)).hasSize(1);
    assertThat(all(Entry.Closed.class))
        .isEqualTo(finished ? List.of(new Entry.Closed(1, true)) : List.of());
  }
}
