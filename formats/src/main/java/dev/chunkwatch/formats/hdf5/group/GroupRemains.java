package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * What a group's own pointers still lead to.
 *
 * @param nameless the addresses of members whose names are lost
 * @param heap the address of the heap of its names, or {@link Block#UNDEFINED}
 * @param table the symbol table, if the group has one and is damaged
 */
public record GroupRemains(
    List<Link> links,
    List<Long> nameless,
    long heap,
    boolean damaged,
    Optional<DamagedSymbolTable> table) {

  public static GroupRemains read(Hdf5File file, ObjectHeader header, Consumer<Defect> lost) {
    List<Link> links = new ArrayList<>();
    List<Defect> defects = new ArrayList<>();
    long heap = Block.UNDEFINED;
    try {
      if (header.has(MessageType.LINK_INFO)) {
        Block info = header.body(file, MessageType.LINK_INFO).skip(1);
        heap = info.skip((info.u8() & 1) * 8L).address();
      }
      Group group = Group.open(file, header, defects::add);
      group.forEach(links::add, defects::add);
      if (group instanceof SymbolTable table && table.metFreeName()) {
        throw Defect.damaged(FindingKind.BAD_METADATA, "its heap is older than its members");
      }
    } catch (Defect e) {
      defects.add(e);
    }
    defects.stream().findFirst().ifPresent(lost);
    if (!defects.isEmpty() && !header.has(MessageType.LINK_INFO)) {
      try {
        Block message = header.body(file, MessageType.SYMBOL_TABLE);
        return new DamagedSymbolTable(file, message.address(), message.address()).remains();
      } catch (Defect e) {
        lost.accept(e);
      }
    }
    return new GroupRemains(links, List.of(), heap, !defects.isEmpty(), Optional.empty());
  }

  /**
   * The remains of an old-style group whose header is lost. HDF5 allocates a group's header, B-tree
   * and heap one after the other.
   */
  public static Optional<GroupRemains> afterLostHeader(Hdf5File file, long header) {
    long tree = header + 24 + 2L * file.offsetSize();
    long children = 2L * file.ranks().groupInternal();
    long heap = tree + 8 + (children + 2) * file.offsetSize() + (children + 1) * file.lengthSize();
    DamagedSymbolTable table = new DamagedSymbolTable(file, tree, heap);
    return table.hasNames() ? Optional.of(table.remains()) : Optional.empty();
  }
}
