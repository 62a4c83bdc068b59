package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree1;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.LocalHeap;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads each part of an old-style group that survives, whichever others do not (III.B to D). */
public final class DamagedSymbolTable {
  private static final int SOFT_LINK = 2;
  private static final int MAX_NAME_BYTES = 1024;

  /** A member's name, as an offset in the heap, and its address or the offset of its path. */
  public record Entry(long name, long target, boolean soft) {}

  private final Hdf5File file;
  private final long root;
  private final long heap;
  private final Set<StoredName> taken = new HashSet<>();
  private final Optional<LocalHeap> soundHeap;
  private long names;
  private long namesSize;

  DamagedSymbolTable(Hdf5File file, long root, long heap) {
    this.file = file;
    this.root = root;
    this.heap = heap;
    soundHeap = readWhole(file, heap);
    try {
      long length = 8 + 2L * file.lengthSize() + file.offsetSize();
      Block in = file.peek(heap, length, "local heap").signature("HEAP");
      long size = in.skip(4).length();
      names = in.skip(file.lengthSize()).address();
      // A heap starts with the empty name. One that has moved leaves its space to other things.
      namesSize = file.peek(names, 8, "local heap data").unsigned(8) == 0 ? size : 0;
    } catch (Defect e) {
      namesSize = 0;
    }
  }

  private static Optional<LocalHeap> readWhole(Hdf5File file, long heap) {
    try {
      return Optional.of(LocalHeap.read(file.unobserved(), heap));
    } catch (Defect damaged) {
      return Optional.empty();
    }
  }

  public boolean hasNames() {
    return namesSize > 0;
  }

  /** The entries of the symbol table node at an address, or none if it is not one. */
  public static List<Entry> entries(Hdf5File file, long address) {
    List<Entry> entries = new ArrayList<>();
    long size = 24L + file.lengthSize() + file.offsetSize();
    try {
      Block in = file.peek(address, 8, "symbol table node").signature("SNOD");
      in.version(1, 1);
      int count = Math.min(in.skip(1).u16(), 2 * file.ranks().groupLeaf());
      for (int i = 0; i < count; i++) {
        Block entry = file.read(address + 8 + i * size, size, "symbol table node");
        long name = entry.length();
        long target = entry.address();
        boolean soft = entry.u32() == SOFT_LINK;
        if (target != 0) {
          entries.add(new Entry(name, soft ? entry.skip(4).u32() : target, soft));
        }
      }
      return entries;
    } catch (Defect cut) {
      return entries;
    }
  }

  /** The links of a node that no tree leads to, if each has a name here that no other link has. */
  public Optional<List<Link>> fit(List<Entry> entries) {
    List<Link> links = new ArrayList<>();
    for (Entry entry : entries) {
      Optional<Link> link = link(entry);
      if (link.isEmpty()) {
        return Optional.empty();
      }
      links.add(link.get());
    }
    return isOrdered(links) ? Optional.of(links) : Optional.empty();
  }

  GroupRemains remains() {
    List<Link> links = new ArrayList<>();
    List<Long> nameless = new ArrayList<>();
    for (long node : symbolNodes()) {
      List<Entry> entries = entries(file, node);
      List<Optional<Link>> named = entries.stream().map(this::link).toList();
      boolean ordered = isOrdered(named.stream().flatMap(Optional::stream).toList());
      for (int i = 0; i < entries.size(); i++) {
        Optional<Link> link = named.get(i);
        if (ordered && link.isPresent()) {
          links.add(link.get());
          taken.add(link.get().name());
        } else if (!entries.get(i).soft()) {
          nameless.add(entries.get(i).target());
        }
      }
    }
    return new GroupRemains(links, nameless, heap, true, Optional.of(this));
  }

  /** Follows siblings as well as children, which leads around a lost node. */
  private List<Long> symbolNodes() {
    List<Long> found = new ArrayList<>();
    Set<Long> seen = new HashSet<>();
    Deque<Long> queue = new ArrayDeque<>(List.of(root));
    while (!queue.isEmpty()) {
      long address = queue.remove();
      if (address != Block.UNDEFINED && seen.add(address)) {
        readNode(address, queue, found);
      }
    }
    return found.stream().distinct().toList();
  }

  private boolean readNode(long address, Deque<Long> queue, List<Long> found) {
    try {
      long start = 8 + 2L * file.offsetSize();
      long entry = (long) file.lengthSize() + file.offsetSize();
      Block in = file.peek(address, start, "B-tree node").signature("TREE");
      in.require(in.u8() == BTree1.GROUP, "belongs to another kind of tree");
      int level = in.u8();
      int count = Math.min(in.u16(), 2 * file.ranks().groupInternal());
      queue.add(in.address());
      queue.add(in.address());
      for (int i = 0; i < count; i++) {
        Block child = file.read(address + start + i * entry, entry, "B-tree node");
        (level == 0 ? found : queue).add(child.skip(file.lengthSize()).address());
      }
      return true;
    } catch (Defect lost) {
      return false;
    }
  }

  private static boolean isOrdered(List<Link> links) {
    for (int i = 1; i < links.size(); i++) {
      if (links.get(i - 1).name().compareTo(links.get(i).name()) >= 0) {
        return false;
      }
    }
    return true;
  }

  private Optional<Link> link(Entry entry) {
    return text(entry.name())
        .filter(name -> name.bytes().indexOf('/') < 0 && !taken.contains(name))
        .flatMap(
            name ->
                entry.soft()
                    ? text(entry.target()).<Link>map(path -> new Link.Soft(name, path))
                    : Optional.<Link>of(new Link.Hard(name, entry.target())));
  }

  private Optional<StoredName> text(long offset) {
    if (offset <= 0 || offset >= namesSize || soundHeap.filter(h -> h.isFree(offset)).isPresent()) {
      return Optional.empty();
    }
    long inFile = file.size() - file.superblock().base() - names;
    long length = Math.min(MAX_NAME_BYTES, Math.min(namesSize, inFile) - offset);
    try {
      Block in = file.peek(names + offset - 1, length + 1, "local heap data");
      in.require(in.u8() == 0, "has no name here");
      StoredName name = in.terminatedName();
      int size = name.bytes().length();
      in.require(size > 0 && name.bytes().chars().allMatch(c -> c >= ' '), "has no name here");
      in.skip(Math.min(in.remaining(), Block.padded(size + 1L) - size - 1));
      // Another name or a free block comes next, so zeros may have taken the end of this one.
      in.require(in.remaining() < 16 || !in.take(16).isBlank(), "is zeroed");
      return Optional.of(name);
    } catch (Defect e) {
      return Optional.empty();
    }
  }
}
