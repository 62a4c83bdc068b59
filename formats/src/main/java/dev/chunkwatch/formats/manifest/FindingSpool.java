package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.sort.SortedLines;
import dev.chunkwatch.schemas.FindingKind;
import java.io.Closeable;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;

/** Keeps any number of findings, and gives them back by outcome (worst first), array and kind. */
public final class FindingSpool implements Consumer<Finding>, Closeable {
  private static final List<Outcome> ORDER =
      List.of(Outcome.DAMAGED, Outcome.INCOMPLETE, Outcome.UNVERIFIED, Outcome.INTACT);

  /** Stands for null; it is in no encoded field and sorts before them. */
  private static final String NONE = "!";

  private final SortedLines lines = new SortedLines();
  private long count;

  /** Takes findings, and may fail to write them. */
  public interface Sink {
    void accept(Finding finding) throws IOException;
  }

  @Override
  public void accept(Finding finding) {
    lines.add(
        LineFields.line(
            Integer.toString(ORDER.indexOf(finding.outcome())),
            finding.array() == null ? NONE : LineFields.ofText(finding.array()),
            LineFields.ofText(finding.kind().word()),
            HexFormat.of().toHexDigits(count++),
            finding.chunk() == null ? NONE : LineFields.ofPosition(finding.chunk()),
            finding.region() == null ? NONE : LineFields.ofRegion(finding.region()),
            LineFields.ofText(finding.detail())));
  }

  /** May be called once. */
  public void drainTo(Sink sink) throws IOException {
    SortedLines.Cursor cursor = lines.sorted();
    for (String line = cursor.next(); line != null; line = cursor.next()) {
      List<String> fields = LineFields.split(line);
      sink.accept(
          new Finding(
              new FindingKind(LineFields.toText(fields.get(2))),
              ORDER.get(Integer.parseInt(fields.get(0))),
              fields.get(1).equals(NONE) ? null : LineFields.toText(fields.get(1)),
              fields.get(4).equals(NONE) ? null : LineFields.toPosition(fields.get(4)),
              fields.get(5).equals(NONE) ? null : LineFields.toRegion(fields.get(5)),
              LineFields.toText(fields.get(6))));
    }
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
