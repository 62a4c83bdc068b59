package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree1;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.LocalHeap;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.Optional;
import java.util.function.Consumer;

/** An old-style group: a B-tree of symbol table nodes, with names in a local heap (III.B, C). */
final class SymbolTable implements Group {
  private static final int SOFT_LINK = 2;

  private final Hdf5File file;
  private final long root;
  private final LocalHeap heap;
  private final BTree1<StoredName> tree;
  private boolean metFreeName;

  SymbolTable(Hdf5File file, Block message) throws Defect {
    this.file = file;
    root = message.address();
    LocalHeap names = LocalHeap.read(file, message.address());
    heap = names;
    tree = new BTree1<>(file, BTree1.GROUP, file.lengthSize(), key -> names.name(key.length()));
  }

  @Override
  public void forEach(Consumer<Link> visitor, Consumer<Defect> lost) throws Defect {
    tree.forEach(
        root,
        child -> {
          Block node = node(child.address());
          StoredName previous = child.low();
          boolean ordered = true;
          while (node.remaining() > 0) {
            Block entry = node.take(entrySize());
            try {
              Link link = link(entry);
              ordered &= previous.compareTo(link.name()) < 0;
              previous = link.name();
              visitor.accept(link);
            } catch (Defect e) {
              lost.accept(e);
            }
          }
          node.require(
              ordered && previous.compareTo(child.high()) <= 0,
              "holds names that are out of order");
        },
        lost);
  }

  @Override
  public Optional<Link> find(StoredName name) throws Defect {
    Optional<Long> address = tree.find(root, name);
    if (address.isPresent()) {
      for (Block node = node(address.get()); node.remaining() > 0; ) {
        Link link = link(node.take(entrySize()));
        if (link.name().equals(name)) {
          return Optional.of(link);
        }
      }
    }
    return Optional.empty();
  }

  /** Whether a link that was read took its name from the heap's free space. */
  boolean metFreeName() {
    return metFreeName;
  }

  /** The entries of a node that are in use. */
  private Block node(long address) throws Defect {
    long size = 8 + 2 * entrySize() * file.ranks().groupLeaf();
    Block in = file.read(address, size, "symbol table node").signature("SNOD");
    in.version(1, 1);
    return in.take(in.skip(1).u16() * entrySize());
  }

  private long entrySize() {
    return 24L + file.lengthSize() + file.offsetSize();
  }

  private Link link(Block entry) throws Defect {
    long offset = entry.length();
    metFreeName |= heap.isFree(offset);
    StoredName name = heap.name(offset);
    LinkGroup.requireLegal(name, entry);
    long address = entry.address();
    long kind = entry.u32();
    entry.require(kind <= SOFT_LINK, "holds an entry of an unknown kind");
    return kind == SOFT_LINK
        ? new Link.Soft(name, heap.name(entry.skip(4).u32()))
        : new Link.Hard(name, address);
  }
}
