package dev.chunkwatch.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Other projects' Zarr stores and NetCDF-3 files, where a folder of them lies beside the checkout.
 */
class PublicFilesTest {
  @TestFactory
  Stream<DynamicTest> eachIsIntactAndHasItsArraysCounted() throws IOException {
    Path corpus = Project.file("../shared/corpus");
    assumeTrue(Files.isDirectory(corpus), "there is no corpus beside the checkout");
    Verifier verifier = new Verifier(ResourceLimits.ofThisMachine());
    // One store was published without its chunks.
    VerifyOptions options = VerifyOptions.DEFAULT.withAllowGaps(true);
    return Files.readAllLines(corpus.resolve("MANIFEST.tsv")).stream()
        .map(line -> line.split("\t", -1))
        .filter(row -> Set.of("zarr2", "zarr3", "netcdf3").contains(row[1]))
        .map(
            row ->
                DynamicTest.dynamicTest(
                    row[0],
                    () -> {
                      VerifyReport report = verifier.verify(corpus.resolve(row[0]), options);

                      assertThat(report.outcome()).as("%s", report).isEqualTo(Outcome.INTACT);
                      assertThat(report.format().name()).isEqualToIgnoringCase(row[1]);
                      assertThat(report.arrays()).isEqualTo(Long.parseLong(row[2]));
                    }));
  }
}
