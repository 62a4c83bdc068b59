package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.Optional;
import java.util.function.Consumer;

/** The links of a group, in either of the ways they are stored. Not safe across threads. */
public sealed interface Group permits SymbolTable, LinkGroup {
  /** Opens a group. Parts that are lost, without the whole being so, go to {@code lost}. */
  static Group open(Hdf5File file, ObjectHeader header, Consumer<Defect> lost) throws Defect {
    return header.has(MessageType.LINK_INFO)
        ? new LinkGroup(file, header, lost)
        : new SymbolTable(file, header.body(file, MessageType.SYMBOL_TABLE));
  }

  /** Visits every link that can still be reached. */
  void forEach(Consumer<Link> visitor, Consumer<Defect> lost) throws Defect;

  /** Looks a name up through the group's index. */
  Optional<Link> find(StoredName name) throws Defect;
}
