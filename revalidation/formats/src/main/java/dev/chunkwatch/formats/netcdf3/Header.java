package dev.chunkwatch.formats.netcdf3;

import java.util.List;

/**
 * What a file's header declares.
 *
 * @param records the count of records, or {@link #STREAMING}
 * @param end where the header ends
 */
record Header(long records, List<Variable> variables, long end) {
  /** The count of a file that leaves it to its size. */
  static final long STREAMING = -1;

  List<Variable> recordVariables() {
    return variables.stream().filter(Variable::isRecord).toList();
  }

  /** Each variable's part is padded to four bytes, unless there is only one. */
  long recordBytes() {
    List<Variable> parts = recordVariables();
    return parts.size() == 1
        ? parts.get(0).bytes()
        : parts.stream().mapToLong(part -> padded(part.bytes())).reduce(0, Math::addExact);
  }

  static long padded(long bytes) {
    return Math.addExact(bytes, 3) & ~3L;
  }
}
