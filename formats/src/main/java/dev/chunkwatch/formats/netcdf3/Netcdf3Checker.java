package dev.chunkwatch.formats.netcdf3;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Holds a file's size against its header. The format has no checksums, and the library reads what
 * lies past the end as zeros, so nothing else shows a truncation.
 */
public final class Netcdf3Checker {
  /** Records smaller than this per variable are read in runs, and not one variable at a time. */
  private static final long SMALL_PART = 16 << 10;

  private static final long RUN_BYTES = 1 << 20;

  /** Two of the library's blocks: the most zeros that are taken for padding. */
  private static final int SLACK = 16 << 10;

  private final ByteSource source;
  private final Inspection inspection;
  private final Netcdf3Header header;
  private final Netcdf3Fields fields;

  private Netcdf3Checker(ByteSource source, Inspection inspection, Netcdf3Header header) {
    this.source = source;
    this.inspection = inspection;
    this.header = header;
    this.fields = new Netcdf3Fields(inspection);
  }

  public static boolean recognises(ByteSource source) throws IOException {
    if (source.size() < 4) {
      return false;
    }
    byte[] magic = new byte[4];
    source.read(0, ByteBuffer.wrap(magic));
    return Set.of("CDF\001", "CDF\002", "CDF\005")
        .contains(new String(magic, StandardCharsets.ISO_8859_1));
  }

  public static Format check(ByteSource source, Inspection inspection) throws IOException {
    try {
      new Netcdf3Checker(
              source, inspection, new Netcdf3HeaderParser(source, inspection::report).parse())
          .check();
    } catch (Defect e) {
      inspection.report(e.finding());
    } catch (ArithmeticException e) {
      inspection.report(
          Finding.of(
              FindingKind.BAD_METADATA,
              Outcome.DAMAGED,
              "the header declares more than 2^63 bytes"));
    }
    return Format.NETCDF3;
  }

  private void check() throws Defect, IOException {
    header.variables().forEach(variable -> inspection.foundArray());
    header.requireOrder();
    header.variables().stream().filter(variable -> !variable.isRecord()).forEach(this::checkFixed);
    if (!header.recordVariables().isEmpty()) {
      checkRecords();
    }
  }

  private void checkFixed(Netcdf3Variable variable) {
    long stored = Math.max(0, Math.min(variable.bytes(), source.size() - variable.begin()));
    List<Finding.Range> region = variable.region(0, 0);
    if (stored > 0) {
      fields.watch(variable, 0);
      inspection.read(
          new Chunk(variable.name(), List.of(), region, null, variable.begin(), stored),
          source,
          fields.part(variable, 0));
    }
    if (stored < variable.bytes()) {
      List<Finding.Range> lost = new ArrayList<>(region);
      if (!lost.isEmpty()) {
        long rows = variable.shape().get(0);
        lost.set(0, new Finding.Range(stored / (variable.bytes() / rows), rows));
      }
      long values = variable.bytes() / variable.itemSize();
      long left = stored / variable.itemSize();
      truncated(variable, lost, (values - left) + " of its " + values + " values");
    }
  }

  private void checkRecords() throws IOException {
    List<Netcdf3Variable> parts = header.recordVariables();
    long recordBytes = header.recordBytes();
    long whole = wholeRecords(parts.get(parts.size() - 1), recordBytes);
    long counted = header.records() == Netcdf3Header.STREAMING ? whole : header.records();
    for (Netcdf3Variable part : parts) {
      long stored = wholeRecords(part, recordBytes);
      if (stored < counted) {
        String lost = "records " + stored + " to " + (counted - 1) + " of its " + counted;
        truncated(part, part.region(stored, counted), lost);
      }
    }
    if (header.records() != Netcdf3Header.STREAMING
        && wholeRecords(parts.get(0), recordBytes) > counted) {
      checkUncounted(parts.get(0), counted, recordBytes);
    }
    long end = parts.get(0).begin() + counted * recordBytes;
    if (counted > 0
        && source.size() == end + 1
        && end % Integer.BYTES == 0
        && trailingZeros(1) == 1) {
      // The guard adds this byte when it updates the count, and removes it at the close.
      String detail =
          "its guarded writer has not closed it; the guard has counted "
              + counted
              + " whole records, and the file is finished once a writer appends to it and closes it";
      inspection.report(Finding.of(FindingKind.RESTORED, Outcome.INCOMPLETE, detail));
    }
    long readable = Math.min(whole, counted);
    parts.forEach(part -> fields.watch(part, readable));
    if (!readsRuns(parts, recordBytes)) {
      readParts(parts, readable, recordBytes);
    } else {
      readRuns(parts, readable, recordBytes);
    }
  }

  /** The library counts records in the header only when the file is synced or closed. */
  private void checkUncounted(Netcdf3Variable first, long counted, long recordBytes)
      throws IOException {
    long extra = source.size() - first.begin() - counted * recordBytes;
    if (extra < Integer.BYTES && source.size() % Integer.BYTES == 0) {
      return;
    }
    // Healthy files can end in zeros: writers round up to a block, and edits shrink the header.
    if (extra % recordBytes == 0 || extra - trailingZeros(extra) >= Math.min(recordBytes, SLACK)) {
      String detail =
          "the header counts "
              + counted
              + " records, but the file holds data for "
              + wholeRecords(first, recordBytes);
      inspection.report(Finding.of(FindingKind.UNCOUNTED_RECORDS, Outcome.INCOMPLETE, detail));
    } else {
      String detail = extra + " bytes follow the last record, and hold no whole record";
      inspection.report(Finding.of(FindingKind.TRAILING_BYTES, Outcome.INTACT, detail));
    }
  }

  private int trailingZeros(long within) throws IOException {
    byte[] tail = new byte[(int) Math.min(within, SLACK)];
    source.read(source.size() - tail.length, ByteBuffer.wrap(tail));
    int zeros = 0;
    while (zeros < tail.length && tail[tail.length - 1 - zeros] == 0) {
      zeros++;
    }
    return zeros;
  }

  private void readParts(List<Netcdf3Variable> parts, long records, long recordBytes) {
    for (long record = 0; record < records; record++) {
      for (Netcdf3Variable part : parts) {
        List<Long> position = new ArrayList<>(Collections.nCopies(part.shape().size(), 0L));
        position.add(0, record);
        long offset = part.begin() + record * recordBytes;
        inspection.read(
            new Chunk(
                part.name(), position, part.region(record, record + 1), null, offset, part.bytes()),
            source,
            fields.part(part, record));
      }
    }
  }

  /** Whether a check takes a run of whole records as a chunk, and not each variable's part. */
  public static boolean readsRuns(List<Netcdf3Variable> parts, long recordBytes) {
    return recordBytes / parts.size() < SMALL_PART;
  }

  /** The array that findings in those runs name. */
  public static String nameOfRuns(List<Netcdf3Variable> parts) {
    return parts.size() == 1 ? parts.get(0).name() : "(records)";
  }

  public static long recordsPerRun(long recordBytes) {
    return Math.max(1, RUN_BYTES / recordBytes);
  }

  private void readRuns(List<Netcdf3Variable> parts, long records, long recordBytes) {
    String name = nameOfRuns(parts);
    long perRun = recordsPerRun(recordBytes);
    for (long first = 0; first < records; first += perRun) {
      long stop = Math.min(records, first + perRun);
      long offset = parts.get(0).begin() + first * recordBytes;
      long length = Math.min((stop - first) * recordBytes, source.size() - offset);
      List<Finding.Range> region = List.of(new Finding.Range(first, stop));
      inspection.read(
          new Chunk(name, List.of(first / perRun), region, null, offset, length),
          source,
          fields.records(parts, first, stop, recordBytes));
    }
  }

  /** How many records the file has room for up to the end of this variable's part. */
  private long wholeRecords(Netcdf3Variable part, long recordBytes) {
    long room = source.size() - part.begin() - part.bytes();
    return room < 0 ? 0 : room / recordBytes + 1;
  }

  private void truncated(Netcdf3Variable variable, List<Finding.Range> lost, String what) {
    String end = "the file ends at byte " + source.size() + ": " + what;
    // PnetCDF does not fill, so its files end where its writers stopped.
    if (inspection.wasFinishedAt(source.size())) {
      Finding unwritten =
          Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, end + " were not written in full");
      inspection.absent(unwritten.inArray(variable.name()).covering(lost));
    } else {
      Finding cut = Finding.of(FindingKind.TRUNCATED, Outcome.DAMAGED, end + " are lost");
      inspection.report(cut.inArray(variable.name()).covering(lost));
    }
  }
}
