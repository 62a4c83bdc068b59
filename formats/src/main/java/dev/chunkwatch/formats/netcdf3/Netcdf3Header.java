package dev.chunkwatch.formats.netcdf3;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/**
 * What a file's header declares.
 *
 * @param records the count of records, or {@link #STREAMING}
 * @param attributes the global ones
 * @param end where the header ends
 */
public record Netcdf3Header(
    int version, long records, Attributes attributes, List<Netcdf3Variable> variables, long end) {
  /** A list of attributes, and the bytes of the header that it takes. */
  public record Attributes(List<String> names, long start, long end) {}

  /** The count of a file that leaves it to its size. */
  public static final long STREAMING = -1;

  public static Netcdf3Header read(ByteSource source) throws IOException, Defect {
    return new Netcdf3HeaderParser(source, finding -> {}).parse();
  }

  public List<Netcdf3Variable> recordVariables() {
    return variables.stream().filter(Netcdf3Variable::isRecord).toList();
  }

  /** Each variable's part is padded to four bytes, unless there is only one. */
  public long recordBytes() {
    List<Netcdf3Variable> parts = recordVariables();
    return parts.size() == 1
        ? parts.get(0).bytes()
        : parts.stream().mapToLong(part -> padded(part.bytes())).reduce(0, Math::addExact);
  }

  /** Fixed variables follow the header in their order, then the parts of the first record. */
  public void requireOrder() throws Defect {
    long next = end;
    for (Netcdf3Variable variable :
        variables.stream().sorted(Comparator.comparing(Netcdf3Variable::isRecord)).toList()) {
      if (variable.begin() < next) {
        String detail =
            "its values start at byte " + variable.begin() + ", within what comes before";
        throw new Defect(
            Finding.of(FindingKind.OVERLAP, Outcome.DAMAGED, detail).inArray(variable.name()));
      }
      next = Math.addExact(variable.begin(), padded(variable.bytes()));
    }
  }

  public static long padded(long bytes) {
    return Math.addExact(bytes, 3) & ~3L;
  }
}
