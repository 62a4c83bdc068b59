package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Compares the arrays of one group with their coordinate arrays, as xarray does. An append that
 * stops halfway leaves them out of step. Arrays that only share a dimension's name are not
 * compared.
 */
final class CoordinateCheck {
  private final Map<String, Long> lengths = new HashMap<>();
  private final List<Dimension> dimensions = new ArrayList<>();

  private record Dimension(String array, String name, long length) {}

  void add(String name, ZarrArray array) {
    List<String> names = array.metadata().dimensions();
    for (int i = 0; i < names.size(); i++) {
      long length = array.metadata().grid().axis(i).length();
      dimensions.add(new Dimension(array.path(), names.get(i), length));
      if (names.equals(List.of(name))) {
        lengths.put(name, length);
      }
    }
  }

  /** {@code attributes} are the group's. */
  void compare(JsonNode attributes, Inspection inspection) {
    // The levels of a pyramid may sit beside the coordinates of just one of them.
    if (attributes.has("multiscales") || attributes.path("ome").has("multiscales")) {
      return;
    }
    for (Dimension dimension : dimensions) {
      long expected = lengths.getOrDefault(dimension.name(), dimension.length());
      if (expected != dimension.length()) {
        String detail =
            "it has "
                + dimension.length()
                + " elements along "
                + MetadataJson.quote(dimension.name())
                + ", but that coordinate has "
                + expected;
        inspection.report(
            Finding.of(FindingKind.OUT_OF_STEP, Outcome.INCOMPLETE, detail)
                .inArray(dimension.array()));
      }
    }
  }
}
