package dev.chunkwatch.formats.plugin.transfer;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.netcdf3.Netcdf3Header;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the signature under which the rest of a file is a NetCDF-3 header. */
public final class Netcdf3Signature {
  private static final List<String> ALL = List.of("CDF\001", "CDF\002", "CDF\005");
  private static final int BYTES = 4;

  private Netcdf3Signature() {}

  /** The file with its signature put right, if exactly one fits and the file has another. */
  public static Optional<ByteSource> restore(ByteSource file) throws IOException {
    if (file.size() < BYTES || header(file).isPresent()) {
      return Optional.empty();
    }
    List<ByteSource> fitting = new ArrayList<>();
    for (String signature : ALL) {
      ByteSource view = new ReplacedStart(file, signature, BYTES);
      if (header(view)
          .filter(found -> found.variables().stream().anyMatch(v -> v.begin() <= file.size()))
          .isPresent()) {
        fitting.add(view);
      }
    }
    return fitting.size() == 1 ? Optional.of(fitting.get(0)) : Optional.empty();
  }

  /** Empty unless the file has a signature, and a header whose variables are in order. */
  static Optional<Netcdf3Header> header(ByteSource file) throws IOException {
    if (!ALL.contains(TextModeTransfer.start(file, BYTES))) {
      return Optional.empty();
    }
    try {
      Netcdf3Header header = Netcdf3Header.read(file);
      header.requireOrder();
      return header.recordBytes() >= 0 ? Optional.of(header) : Optional.empty();
    } catch (Defect | ArithmeticException e) {
      return Optional.empty();
    }
  }
}
