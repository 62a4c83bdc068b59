package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that describe the datasets of a file whose own metadata is lost. */
final class LayoutOptions {
  @Option(
      names = "--like",
      paramLabel = "HEALTHY",
      description = "Take the layout from a healthy file that the same program wrote.")
  private @Nullable Path sibling;

  @Option(
      names = "--dataset",
      paramLabel = "NAME",
      description = "Chunks that no index lists are this dataset's, in the order of its grid.")
  private @Nullable String dataset;

  @Option(
      names = "--dtype",
      paramLabel = "TYPE",
      description = "With no sibling: its type, such as f8 or '>i4'.")
  private @Nullable String type;

  @Option(
      names = "--chunks",
      paramLabel = "N",
      split = ",",
      description = "With no sibling: the shape of its chunks.")
  private List<Long> chunks = new ArrayList<>();

  @Option(
      names = "--row",
      paramLabel = "N",
      split = ",",
      description = "With no sibling: its shape after the first dimension (default: the chunk's).")
  private List<Long> row = new ArrayList<>();

  @Option(
      names = "--filters",
      paramLabel = "NAME",
      split = ",",
      description =
          "With no sibling: shuffle, gzip and fletcher32, in the order they were applied.")
  private List<String> filters = new ArrayList<>();

  Optional<String> dataset() {
    return Optional.ofNullable(dataset);
  }

  ExpectedLayouts layouts() throws IOException {
    if (type == null && chunks.isEmpty() && row.isEmpty() && filters.isEmpty()) {
      return sibling == null ? ExpectedLayouts.NONE : like(sibling);
    } else if (sibling != null) {
      throw new Refusal("--like gives the layout, so drop --dtype, --chunks, --row and --filters");
    } else if (dataset == null || type == null || chunks.isEmpty()) {
      throw new Refusal("a layout needs all of --dataset, --dtype and --chunks");
    }
    try {
      return ExpectedLayouts.of(
          dataset, type, chunks, row.isEmpty() ? chunks.subList(1, chunks.size()) : row, filters);
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  private static ExpectedLayouts like(Path sibling) throws IOException {
    if (!Files.isRegularFile(sibling)) {
      throw new Refusal(sibling + " is not a file; --like needs a healthy HDF5 file");
    }
    try {
      return ExpectedLayouts.like(Location.of(sibling));
    } catch (Defect e) {
      throw new Refusal(sibling + " is not a healthy HDF5 file: " + e.getMessage(), e);
    }
  }
}
