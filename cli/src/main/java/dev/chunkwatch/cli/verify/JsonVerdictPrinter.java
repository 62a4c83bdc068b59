package dev.chunkwatch.cli.verify;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.manifest.FindingSpool;
import dev.chunkwatch.queries.advice.Advice;
import java.io.IOException;
import java.io.Writer;

/** A line of JSON per target. Findings are streamed, so there may be millions. */
final class JsonVerdictPrinter implements VerdictPrinter {
  private final JsonFactory factory =
      new JsonFactory().disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET);
  private final Writer out;
  private final boolean watched;

  JsonVerdictPrinter(Writer out, boolean watched) {
    this.out = out;
    this.watched = watched;
  }

  @Override
  public void print(VerifyReport report, FindingSpool findings) throws IOException {
    try (JsonGenerator json = factory.createGenerator(out)) {
      json.writeStartObject();
      json.writeStringField("path", report.path());
      json.writeStringField("format", VerdictPrinter.word(report.format()));
      json.writeStringField("verdict", VerdictPrinter.word(report.outcome()));
      json.writeNumberField("arrays", report.arrays());
      json.writeNumberField("chunks", report.chunks());
      json.writeNumberField("bytes_checked", report.bytesChecked());
      json.writeNumberField("bytes_vouched", report.bytesVouched());
      json.writeStringField("explanation", report.explanation());
      json.writeArrayFieldStart("advice");
      for (String sentence : Advice.on(report, watched)) {
        json.writeString(sentence);
      }
      json.writeEndArray();
      json.writeArrayFieldStart("findings");
      findings.drainTo(finding -> write(finding, json));
      json.writeEndArray();
      json.writeEndObject();
      json.writeRaw('\n');
    }
  }

  private static void write(Finding finding, JsonGenerator json) throws IOException {
    json.writeStartObject();
    json.writeStringField("kind", finding.kind().word());
    json.writeStringField("severity", finding.severity());
    json.writeStringField("array", finding.array());
    json.writeFieldName("chunk");
    if (finding.chunk() == null) {
      json.writeNull();
    } else {
      long[] position = finding.chunk().stream().mapToLong(Long::longValue).toArray();
      json.writeArray(position, 0, position.length);
    }
    json.writeFieldName("region");
    if (finding.region() == null) {
      json.writeNull();
    } else {
      json.writeStartArray();
      for (Finding.Range range : finding.region()) {
        json.writeArray(new long[] {range.start(), range.stop()}, 0, 2);
      }
      json.writeEndArray();
    }
    json.writeStringField("detail", finding.detail());
    json.writeEndObject();
  }
}
