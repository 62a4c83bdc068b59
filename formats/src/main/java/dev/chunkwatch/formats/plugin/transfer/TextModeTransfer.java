package dev.chunkwatch.formats.plugin.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.netcdf3.Netcdf3Header;
import dev.chunkwatch.formats.netcdf3.Netcdf3Variable;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A conversion of line endings that an HDF5 or NetCDF file has gone through.
 *
 * @param change what was turned into what, such as "LF to CR LF"
 * @param original the bytes from before, if the conversion lost nothing
 */
public record TextModeTransfer(Format format, String change, Optional<ByteSource> original) {
  private static final String EXPANDED = "LF to CR LF";
  private static final String SHRUNK = "CR LF to LF";
  private static final String SHRUNK_SIGNATURE = "\211HDF\n\032\n";

  /** What converters make of HDF5's signature, which has both line endings for this purpose. */
  private static final Map<String, String> HDF5_SIGNATURES =
      Map.of(
          "\211HDF\r\r\n\032\r\n",
          EXPANDED,
          "\211HDF\r\n\032\r\n",
          EXPANDED,
          SHRUNK_SIGNATURE,
          SHRUNK,
          "\211HDF\r\r\032\r",
          "LF to CR",
          "\211HDF\r\032\r",
          "CR LF and LF to CR",
          "\211HDF\n\n\032\n",
          "CR to LF");

  /** Files are padded to, and cut at, multiples of this. */
  private static final int BLOCK = 512;

  /** Random bytes have one CR LF in 65,536. This allows for data that has eight times as many. */
  private static final int MIN_BYTES_PER_PAIR = 8192;

  /** Reads little of a file that has a valid start, or an LF without a CR near its start. */
  public static Optional<TextModeTransfer> detect(ByteSource file) throws IOException {
    if (Superblock.locate(file) >= 0 || Netcdf3Signature.header(file).isPresent()) {
      return Optional.empty();
    }
    Optional<ByteSource> undone = LineFeedView.of(file);
    if (undone.isPresent()) {
      ByteSource view = undone.get();
      if (Superblock.locate(view) >= 0) {
        return Optional.of(new TextModeTransfer(Format.HDF5, EXPANDED, undone));
      }
      Optional<Netcdf3Header> header = Netcdf3Signature.header(view);
      if (header.isPresent()) {
        // A converter that leaves CR LF alone makes the view short by a byte for each.
        boolean exact = isWholeLength(header.get(), view.size());
        return Optional.of(
            new TextModeTransfer(Format.NETCDF3, EXPANDED, exact ? undone : Optional.empty()));
      }
    }
    String start = start(file, 16);
    for (Map.Entry<String, String> signature : HDF5_SIGNATURES.entrySet()) {
      if (start.startsWith(signature.getKey())) {
        Optional<ByteSource> original = withOnlyPairInSignature(undone.orElse(file));
        return Optional.of(new TextModeTransfer(Format.HDF5, signature.getValue(), original));
      }
    }
    return Optional.empty();
  }

  /**
   * Whether a NetCDF-3 file may have lost the CR of each CR LF: it is a few bytes short, and has
   * next to no such pairs. The format has nothing that tells this from a cut for certain.
   */
  public static boolean mayHaveShrunk(ByteSource file, Netcdf3Header header) throws IOException {
    long missing = declaredEnd(header) - file.size();
    if (missing <= 0 || missing > file.size() / MIN_BYTES_PER_PAIR || file.size() % BLOCK == 0) {
      return false;
    }
    long[] pairs = {0};
    byte[] previous = {0};
    file.readInPieces(
        0,
        file.size(),
        piece -> {
          while (piece.hasRemaining()) {
            byte next = piece.get();
            pairs[0] += previous[0] == '\r' && next == '\n' ? 1 : 0;
            previous[0] = next;
          }
        });
    // Only CR CR LF leaves a pair behind.
    return pairs[0] * 16 < missing;
  }

  /** What happened, as a clause. */
  public String describe() {
    return "a text-mode transfer converted its line endings (" + change + ")";
  }

  /** The first bytes, one character each. */
  static String start(ByteSource file, int max) throws IOException {
    byte[] bytes = new byte[(int) Math.min(max, file.size())];
    file.read(0, ByteBuffer.wrap(bytes));
    return new String(bytes, ISO_8859_1);
  }

  /** The recorded length shows whether the signature's CR is the only one that is missing. */
  private static Optional<ByteSource> withOnlyPairInSignature(ByteSource shrunk)
      throws IOException {
    if (!start(shrunk, SHRUNK_SIGNATURE.length()).equals(SHRUNK_SIGNATURE)) {
      return Optional.empty();
    }
    ByteSource view = new ReplacedStart(shrunk, Superblock.SIGNATURE, SHRUNK_SIGNATURE.length());
    try {
      Superblock superblock = Superblock.read(view);
      return !superblock.unclosed() && superblock.recordedEnd() == view.size()
          ? Optional.of(view)
          : Optional.empty();
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  private static boolean isWholeLength(Netcdf3Header header, long size) {
    long end = declaredEnd(header);
    boolean wholeRecords =
        !header.recordVariables().isEmpty() && (size - end) % header.recordBytes() == 0;
    return size >= end && (size == end || size % BLOCK == 0 || wholeRecords);
  }

  private static long declaredEnd(Netcdf3Header header) {
    List<Netcdf3Variable> parts = header.recordVariables();
    if (!parts.isEmpty()) {
      return parts.get(0).begin() + Math.max(0, header.records()) * header.recordBytes();
    }
    return header.variables().stream()
        .mapToLong(variable -> variable.begin() + Netcdf3Header.padded(variable.bytes()))
        .max()
        .orElse(header.end());
  }
}
