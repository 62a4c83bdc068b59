package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.group.DamagedSymbolTable;
import dev.chunkwatch.formats.hdf5.group.GroupRemains;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.group.LooseLinks;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;

/** Names for orphans, from symbol table nodes and blocks of links that no index leads to. */
final class LooseNames {
  private static final int MAX_BLOCK_BYTES = 64 << 10;
  private static final int FIT_COST = 256;

  private final Map<Long, List<Link.Hard>> byHeap = new HashMap<>();
  private final Map<Long, StoredName> byTarget = new HashMap<>();
  private final Set<Long> placed = new HashSet<>();
  private final Hdf5File file;
  private final LongPredicate wanted;
  private final WorkLimit limit;

  /**
   * Looks for the names of the {@code wanted} objects, as members of the {@code damaged} groups.
   */
  LooseNames(
      Hdf5File file,
      StructureScan scan,
      List<GroupRemains> damaged,
      LongPredicate wanted,
      WorkLimit limit) {
    this.file = file.unobserved();
    this.wanted = wanted;
    this.limit = limit;
    List<GroupRemains> tables =
        damaged.stream()
            .filter(group -> group.table().filter(DamagedSymbolTable::hasNames).isPresent())
            .toList();
    for (long node : scan.addresses(StructureScan.Kind.SYMBOL_NODE)) {
      if (!tables.isEmpty() && limit.allowsMore()) {
        fromSymbolNode(node, tables);
      }
    }
    Set<Long> heaps = damaged.stream().map(GroupRemains::heap).collect(Collectors.toSet());
    NavigableMap<Long, StructureScan.Kind> starts = new TreeMap<>();
    for (StructureScan.Kind kind : StructureScan.Kind.values()) {
      scan.addresses(kind).forEach(address -> starts.put(address, kind));
    }
    starts.forEach(
        (address, kind) -> {
          Long next = starts.higherKey(address);
          long end = next != null ? next : file.size() - file.superblock().base();
          if (kind == StructureScan.Kind.HEAP_BLOCK || kind == StructureScan.Kind.HEADER_BLOCK) {
            fromBlock(address, Math.min(MAX_BLOCK_BYTES, end - address), heaps);
          }
        });
    byHeap.values().forEach(LooseNames::dropRivals);
    byHeap.values().forEach(links -> links.forEach(link -> placed.add(link.address())));
  }

  /** Further links of the group that has this heap. */
  List<Link.Hard> ofHeap(long heap) {
    return byHeap.getOrDefault(heap, List.of());
  }

  /** Whether {@link #ofHeap} lists an object. */
  boolean hasGroup(long address) {
    return placed.contains(address);
  }

  /** The name of an object whose group is not known. */
  Optional<StoredName> of(long address) {
    return Optional.ofNullable(byTarget.get(address));
  }

  /** A node does not say whose it is, so it goes to the one group whose names fit it. */
  private void fromSymbolNode(long node, List<GroupRemains> groups) {
    List<DamagedSymbolTable.Entry> entries = DamagedSymbolTable.entries(file, node);
    entries.removeIf(entry -> entry.soft() || !wanted.test(entry.target()));
    Map<Long, List<Link>> fits = new HashMap<>();
    for (int i = 0; !entries.isEmpty() && i < groups.size() && fits.size() < 2; i++) {
      GroupRemains group = groups.get(i);
      limit.spend(FIT_COST);
      group.table().flatMap(t -> t.fit(entries)).ifPresent(links -> fits.put(group.heap(), links));
    }
    if (fits.size() == 1) {
      fits.forEach((heap, links) -> links.forEach(link -> add(heap, (Link.Hard) link)));
    }
  }

  private void fromBlock(long address, long length, Set<Long> heaps) {
    long heap = heapOf(address);
    for (Link.Hard link : LooseLinks.in(file, address, length, wanted)) {
      if (heap != Block.UNDEFINED && heaps.contains(heap)) {
        add(heap, link);
      } else {
        byTarget.put(link.address(), link.name());
      }
    }
  }

  private long heapOf(long block) {
    try {
      return file.peek(block, 5L + file.offsetSize(), "heap").signature("FHDB").skip(1).address();
    } catch (Defect none) {
      return Block.UNDEFINED;
    }
  }

  private void add(long heap, Link.Hard link) {
    byHeap.computeIfAbsent(heap, none -> new ArrayList<>()).add(link);
  }

  /** Of two objects with one name, one was deleted, and nothing tells which. */
  private static void dropRivals(List<Link.Hard> links) {
    Map<StoredName, Long> counts =
        links.stream().distinct().collect(Collectors.groupingBy(Link::name, Collectors.counting()));
    links.removeIf(link -> counts.getOrDefault(link.name(), 0L) > 1);
  }
}
