package dev.chunkwatch.formats.salvage.netcdf3;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.netcdf3.Netcdf3Header;
import dev.chunkwatch.formats.netcdf3.Netcdf3Variable;
import dev.chunkwatch.formats.plugin.transfer.TextModeTransfer;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.RecoveryCounter;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.ZeroRuns;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** Copies a NetCDF-3 file with the count of the records that are whole on disk. */
public final class Netcdf3Salvage {
  private static final int NC_ATTRIBUTE = 12;
  private static final int NC_CHAR = 2;

  private final SalvageInput input;
  private final Netcdf3Header header;
  private final List<Netcdf3Variable> parts;
  private final long counted;
  private final long records;
  private final boolean mayBeShifted;
  private final ZeroRuns zeros;
  private final Netcdf3Damage damage;
  private boolean anyZeroed;

  private Netcdf3Salvage(SalvageInput input, Netcdf3Header header, Netcdf3Damage damage)
      throws IOException {
    this.damage = damage;
    mayBeShifted = TextModeTransfer.mayHaveShrunk(input.source(), header);
    this.input = input;
    this.header = header;
    parts = header.recordVariables();
    long whole =
        parts.stream().mapToLong(this::wholeRecords).min().orElse(Math.max(0, header.records()));
    counted = header.records() == Netcdf3Header.STREAMING ? whole : header.records();
    // Writers round the file up to a block, and those zeros are no records.
    while (whole > counted
        && input.isBlank(offset(parts.get(0), whole - 1), header.recordBytes())) {
      whole--;
    }
    records = whole;
    long dataEnd =
        header.variables().stream()
            .mapToLong(
                it -> it.isRecord() ? offset(parts.get(0), records) : it.begin() + it.bytes())
            .max()
            .orElse(0);
    zeros =
        new ZeroRuns(input, Math.max(0, Math.min(input.size(), dataEnd)))
            .keepLostBlocks(at -> at < header.end());
  }

  public static SalvageReport run(
      String path, SalvageInput input, KnownDamage known, SalvageNotes notes, SalvageOutput output)
      throws IOException {
    try {
      Netcdf3Header header = Netcdf3Header.read(input.source());
      header.requireOrder();
      return new Netcdf3Salvage(input, header, new Netcdf3Damage(known, header, notes))
          .run(path, notes, output);
    } catch (Defect e) {
      return SalvageReport.nothing(
          path, Format.NETCDF3, "its header cannot be used: " + e.getMessage());
    } catch (ArithmeticException e) {
      return SalvageReport.nothing(
          path, Format.NETCDF3, "its header declares more bytes than the format can address");
    }
  }

  private SalvageReport run(String path, SalvageNotes notes, SalvageOutput output)
      throws IOException {
    if (mayBeShifted) {
      notes.add(
          "the file is a few bytes short and has no CR LF, as after a text-mode transfer (CR LF to"
              + " LF). That cannot be undone, and makes all values after the first lost byte wrong;"
              + " if it is a copy, transfer the original again in binary mode");
    }
    notes.used(SalvageReport.Means.RECORD_COUNT);
    if (records != counted) {
      notes.add("the header counted " + counted + " records, and " + records + " are whole");
    }
    long recordsEnd = parts.isEmpty() ? input.size() : offset(parts.get(0), records);
    if (!input.isBlank(recordsEnd, input.size() - recordsEnd)) {
      notes.unplaced(1, input.size() - recordsEnd);
      notes.add("a last record that is not whole is left out");
    }
    notes.accounted(account(Math.min(input.size(), recordsEnd)));
    List<SalvageReport.Array> arrays =
        header.variables().stream().map(v -> v.isRecord() ? growing(v) : fixed(v)).toList();
    if (anyZeroed) {
      notes.add(ZeroRuns.NOTE);
    }
    SalvageReport report = notes.report(path, Format.NETCDF3, arrays, List.of(), null);
    long shift = writeHeader(output, SalvageReportJson.of(report, null));
    input.copy(
        header.end(),
        Math.min(input.size(), recordsEnd) - header.end(),
        output,
        header.end() + shift);
    for (Netcdf3Variable variable : header.variables()) {
      if (variable.isRecord()) {
        rejectedRecords(variable)
            .forEach(
                record ->
                    erase(output, offset(variable, record) + shift, variable.bytes(), variable));
      } else if (rowsKept(variable) * rowBytes(variable) < variable.bytes()) {
        long kept = rowsKept(variable) * rowBytes(variable);
        erase(
            output,
            variable.begin() + shift + kept,
            Netcdf3Header.padded(variable.bytes()) - kept,
            variable);
      }
    }
    return report;
  }

  /** Puts the fill value over what was copied. A fill of zeros writes nothing by itself. */
  private void erase(SalvageOutput output, long at, long length, Netcdf3Variable variable) {
    // A cut file can declare far more than was copied.
    long copied = Math.min(length, input.size());
    for (long done = 0; done < copied; done += SalvageInput.PIECE) {
      output.write(
          at + done, ByteBuffer.allocate((int) Math.min(SalvageInput.PIECE, copied - done)));
    }
    output.fill(at, length, variable.fill());
  }

  private LongStream rejectedRecords(Netcdf3Variable variable) {
    return LongStream.range(0, records).filter(record -> damage.rejects(variable, record));
  }

  /** Divides the file's bytes, of which those before {@code end} are copied. */
  private SalvageReport.Bytes account(long end) {
    long used = 0;
    long dropped = 0;
    for (Netcdf3Variable variable : header.variables()) {
      if (variable.isRecord()) {
        long rejected = rejectedRecords(variable).count();
        used += (records - rejected) * variable.bytes();
        dropped += rejected * variable.bytes();
      } else {
        long kept = rowsKept(variable) * rowBytes(variable);
        used += kept;
        dropped += Math.max(0, Math.min(variable.bytes(), input.size() - variable.begin())) - kept;
      }
    }
    long leftOut = dropped + (input.isBlank(end, input.size() - end) ? 0 : input.size() - end);
    return new SalvageReport.Bytes(
        used, header.end(), input.size() - used - header.end() - leftOut, leftOut);
  }

  /**
   * Reports on a fixed variable. Last rows that end in the fill value are only inferred: the
   * library fills a variable before the writer stores in it, and no flag marks a close.
   */
  private SalvageReport.Array fixed(Netcdf3Variable variable) {
    long rows = rowsKept(variable);
    long sure =
        input.finishedRows(
            variable.begin(), rows, rowBytes(variable), variable.itemSize(), variable.fill());
    if (mayBeZeroed(variable.begin(), sure * rowBytes(variable))) {
      sure = (zeros.firstFrom(variable.begin()) - variable.begin()) / rowBytes(variable);
    }
    boolean inDoubt = (rows > 0 && damage.suspects(variable, 0)) || mayBeShifted;
    return RecoveryCounter.whole(variable.name(), variable.shape(), inDoubt ? 0 : sure, rows);
  }

  private boolean mayBeZeroed(long offset, long length) {
    boolean zeroed = zeros.overlaps(offset, length);
    anyZeroed |= zeroed;
    return zeroed;
  }

  /**
   * Reports on a record variable. An uncounted record that ends in the fill value is only inferred,
   * as the library fills a record before the writer stores in it.
   */
  private SalvageReport.Array growing(Netcdf3Variable variable) {
    List<Long> shape = new ArrayList<>(variable.shape());
    List<Long> chunk = new ArrayList<>(variable.shape());
    shape.add(0, Math.max(records, counted));
    chunk.add(0, 1L);
    RecoveryCounter counter = new RecoveryCounter(new ChunkGrid(shape, chunk));
    for (long record = 0; record < records; record++) {
      if (damage.rejects(variable, record)) {
        continue;
      }
      List<Long> position = new ArrayList<>(Collections.nCopies(shape.size(), 0L));
      position.set(0, record);
      counter.add(
          position,
          !damage.suspects(variable, record)
                  && !mayBeShifted
                  && (record < counted || isFinished(variable, record))
                  && !mayBeZeroed(offset(variable, record), variable.bytes())
              ? Certainty.RECOVERED
              : Certainty.INFERRED);
    }
    SalvageReport.Array array = counter.finish(variable.name());
    return new SalvageReport.Array(
        array.name(),
        variable.region(0, records).stream().map(Range::stop).toList(),
        array.recovered(),
        array.inferred(),
        array.lost());
  }

  private boolean isFinished(Netcdf3Variable variable, long record) {
    return input.finishedRows(
            offset(variable, record), 1, variable.bytes(), variable.itemSize(), variable.fill())
        == 1;
  }

  /** Adds the report to the global attributes, and returns how far that moves what follows. */
  private long writeHeader(SalvageOutput output, String report) {
    Netcdf3Header.Attributes list = header.attributes();
    ByteBuffer attribute = ByteBuffer.allocate(report.length() + 256);
    text(attribute, SalvageReportJson.attributeName(list.names()));
    text(attribute.putInt(NC_CHAR), report);
    long shift = attribute.flip().limit();
    input.copy(0, list.end(), output, 0);
    output.write(4, count(ByteBuffer.allocate(8), records).flip());
    output.write(
        list.start(),
        count(ByteBuffer.allocate(12).putInt(NC_ATTRIBUTE), list.names().size() + 1L).flip());
    output.write(list.end(), attribute);
    input.copy(list.end(), header.end() - list.end(), output, list.end() + shift);
    for (Netcdf3Variable variable : header.variables()) {
      long begin = variable.begin() + shift;
      ByteBuffer field = ByteBuffer.allocate(8);
      output.write(
          variable.beginField() + shift,
          (header.version() == 1 ? field.putInt(Math.toIntExact(begin)) : field.putLong(begin))
              .flip());
    }
    return shift;
  }

  private void text(ByteBuffer into, String ascii) {
    count(into, ascii.length())
        .put(Arrays.copyOf(ascii.getBytes(US_ASCII), (int) Netcdf3Header.padded(ascii.length())));
  }

  private ByteBuffer count(ByteBuffer into, long count) {
    return header.version() == 5 ? into.putLong(count) : into.putInt((int) count);
  }

  private long wholeRecords(Netcdf3Variable part) {
    long room = input.size() - part.begin() - part.bytes();
    return room < 0 ? 0 : room / header.recordBytes() + 1;
  }

  private long offset(Netcdf3Variable part, long record) {
    return part.begin() + record * header.recordBytes();
  }

  private long rowsKept(Netcdf3Variable variable) {
    if (damage.rejects(variable, 0)) {
      return 0;
    }
    return Math.max(0, Math.min(variable.bytes(), input.size() - variable.begin()))
        / rowBytes(variable);
  }

  private static long rowBytes(Netcdf3Variable variable) {
    return variable.shape().isEmpty()
        ? variable.bytes()
        : variable.bytes() / variable.shape().get(0);
  }
}
