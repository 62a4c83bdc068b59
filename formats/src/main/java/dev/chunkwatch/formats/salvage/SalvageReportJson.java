package dev.chunkwatch.formats.salvage;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.formats.check.Finding.Range;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A report as one line of JSON, for scripts and for the attribute that the result carries. */
public final class SalvageReportJson {
  private static final int VERSION = 1;
  private static final String ATTRIBUTE = "chunkwatch_salvage";
  private static final ObjectMapper ASCII =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private SalvageReportJson() {}

  public static String of(SalvageReport report, @Nullable Path output) throws IOException {
    ObjectNode json = ASCII.createObjectNode().put("version", VERSION);
    json.put("path", report.path());
    if (output != null) {
      json.put("output", output.toString());
    }
    json.put("format", word(report.format())).put("salvaged", report.nothingBecause() == null);
    if (report.nothingBecause() != null) {
      json.put("reason", report.nothingBecause());
    }
    if (report.mayHoldDamage()) {
      json.put("may_hold_damage", true);
    }
    ArrayNode means = json.putArray("means");
    report.means().forEach(used -> means.add(word(used)));
    if (report.commitTime() != null) {
      json.put("commit_time", report.commitTime().toString());
    }
    ArrayNode datasets = json.putArray("datasets");
    for (SalvageReport.Array array : report.datasets()) {
      ObjectNode entry = datasets.addObject().put("name", array.name());
      array.shape().forEach(entry.putArray("shape")::add);
      part(entry.putObject("recovered"), array.recovered());
      part(entry.putObject("inferred"), array.inferred());
      part(entry.putObject("lost"), array.lost());
    }
    ArrayNode rewrite = json.putArray("rewrite");
    for (SalvageReport.Slice slice : report.rewrite()) {
      ObjectNode entry =
          rewrite.addObject().put("array", slice.array()).put("kind", slice.kind().word());
      box(entry.putArray("region"), slice.region());
    }
    json.putObject("unplaced")
        .put("chunks", report.unplacedChunks())
        .put("bytes", report.unplacedBytes());
    SalvageReport.Bytes bytes = report.bytes();
    if (bytes != null) {
      json.putObject("bytes")
          .put("total", bytes.total())
          .put("used", bytes.used())
          .put("metadata", bytes.metadata())
          .put("free", bytes.free())
          .put("left_out", bytes.leftOut());
    }
    report.notes().forEach(json.putArray("notes")::add);
    return ASCII.writeValueAsString(json);
  }

  /** An earlier salvage's report is kept, since it alone says what was inferred then. */
  public static String attributeName(List<String> taken) {
    String name = ATTRIBUTE;
    for (int number = 2; taken.contains(name); number++) {
      name = ATTRIBUTE + "_" + number;
    }
    return name;
  }

  private static void part(ObjectNode json, SalvageReport.Part part) {
    ArrayNode regions = json.put("chunks", part.chunks()).putArray("regions");
    part.regions().forEach(region -> box(regions.addArray(), region));
    if (part.regionsLeftOut() > 0) {
      json.put("regions_left_out", part.regionsLeftOut());
    }
  }

  private static void box(ArrayNode json, List<Range> region) {
    region.forEach(range -> json.addArray().add(range.start()).add(range.stop()));
  }

  private static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
