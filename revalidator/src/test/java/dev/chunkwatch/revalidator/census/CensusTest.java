package dev.chunkwatch.revalidator.census;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CensusTest {
  @TempDir Path folder;

  @BeforeEach
  void makeOutputs() throws IOException {
    for (String name :
        List.of("r_008.nc", "r_009.nc", "r_012.nc", ".r_010.nc", "x.h5", "a/1.nc", "a/b/2.nc")) {
      Files.createDirectories(folder.resolve(name).getParent());
      Files.createFile(folder.resolve(name));
    }
    RevalidatorFixtures.store(folder.resolve("a/s.zarr"), 3);
    Files.createDirectory(folder.resolve("empty.zarr"));
    Files.createSymbolicLink(folder.resolve("a/loop"), folder);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          *.nc              | 3
          r_00?.nc          | 2
          r_0[!0][0-9].nc   | 1
          *.{nc,h5}         | 4
          {a/b/*,a/1,*}.nc  | 5
          {x,x}.h5          | 1
          */*.nc            | 1
          **/*.nc           | 5
          **.nc             | 5
          **/*.zarr         | 1
          a/**              | 3
          a/s.zarr          | 1
          a/loop/*.nc       | 3
          none/*.nc         | 0
          x.h5/*            | 0
          """)
  void countsFilesAndStoresAsAShellWould(String glob, long count) throws InterruptedException {
    assertThat(census(glob, "here").getCount()).isEqualTo(count);
  }

  @Test
  void namesWhatANumberedSeriesLeavesOut() throws InterruptedException {
    assertThat(census("*.nc", "here").getGaps()).containsExactly("r_010.nc", "r_011.nc");
    assertThat(NumberedSeries.gaps(List.of("/o/8/f", "/o/9/f", "/o/11/f"))).containsExactly("10/f");
    assertThat(NumberedSeries.gaps(List.of("/f00", "/f06", "/f18"))).containsExactly("f12");
    assertThat(NumberedSeries.gaps(List.of("/20261230", "/20261231", "/20270101"))).isEmpty();
    assertThat(NumberedSeries.gaps(List.of("/a1", "/a3", "/b4"))).isEmpty();
  }

  @Test
  void givesNoCountForABadGlobOrOutsideTheRoots() throws InterruptedException {
    assertThat(census("[", "here").getCount()).isNull();
    assertThat(census("*.nc", "here", folder.resolve("a")).getCount()).isNull();
    assertThat(census("a/*/*.nc", "here", folder.resolve("a")).getCount()).isNull();
    assertThat(census("a/*/../../*.nc", "here", folder.resolve("a")).getCount()).isNull();
    assertThat(census("a/*.nc", "here", folder.resolve("a")).getCount()).isOne();
  }

  @Test
  void givesNoCountForAnotherHostsOwnFileSystem() throws InterruptedException {
    var request = new CensusRequest("/dev/shm/*.nc", "there");

    assertThat(new RequestHandler(RevalidatorFixtures.config(0)).census(request).getCount())
        .isNull();
  }

  private Census census(String glob, String host, Path... roots) throws InterruptedException {
    return new RequestHandler(RevalidatorFixtures.config(0, roots))
        .census(new CensusRequest(folder + "/" + glob, host));
  }
}
