package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.group.GroupRemains;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The sound object headers that the tree does not have, and how they are linked to each other. */
final class Orphans {
  /**
   * A dataset that was found.
   *
   * @param type its encoded datatype
   * @param firstData the address of its first chunk or of all its data, or {@link Block#UNDEFINED}
   */
  record FoundDataset(long address, Dataset dataset, ByteBuffer type, long firstData) {}

  /** A name in the group at an address. */
  record Parent(long address, StoredName name) {}

  private final Hdf5File file;
  private final NavigableMap<Long, Optional<FoundDataset>> objects = new TreeMap<>();
  private final Map<Long, Parent> parents = new HashMap<>();
  private final Set<Long> members = new HashSet<>();
  private final List<GroupRemains> damagedGroups = new ArrayList<>();

  Orphans(Hdf5File file) {
    this.file = file.unobserved();
  }

  /** Keeps the header at an address if it is that of a group, a dataset or a named datatype. */
  void probe(long address) {
    try {
      ObjectHeader header = ObjectHeader.read(file, address, lost -> {});
      Optional<FoundDataset> dataset = Optional.empty();
      if (header.isGroup()) {
        noteMembers(address, GroupRemains.read(file, header, lost -> {}));
      } else if (header.isDataset()) {
        dataset = Optional.of(describe(header));
      } else {
        Datatype.of(file, header);
      }
      objects.put(address, dataset);
    } catch (Defect notAnObject) {
      objects.remove(address);
    }
  }

  private FoundDataset describe(ObjectHeader header) throws Defect {
    Dataset dataset = Dataset.of(file, header);
    long[] first = {Block.UNDEFINED};
    DataExtents.forEach(
        file, dataset, (at, size) -> first[0] = first[0] == Block.UNDEFINED ? at : first[0]);
    return new FoundDataset(
        header.address(), dataset, header.encoded(file, MessageType.DATATYPE), first[0]);
  }

  private void noteMembers(long group, GroupRemains remains) {
    for (Link link : remains.links()) {
      if (link instanceof Link.Hard hard) {
        members.add(hard.address());
        parents.putIfAbsent(hard.address(), new Parent(group, hard.name()));
      }
    }
    members.addAll(remains.nameless());
    if (remains.damaged()) {
      damagedGroups.add(remains);
    }
  }

  /** In ascending order. */
  Set<Long> addresses() {
    return objects.keySet();
  }

  /** Whether this is an orphan that no other one lists as its member. */
  boolean isTop(long address) {
    return objects.containsKey(address) && !members.contains(address);
  }

  Optional<Parent> parent(long address) {
    return Optional.ofNullable(parents.get(address));
  }

  Optional<FoundDataset> dataset(long address) {
    return objects.getOrDefault(address, Optional.empty());
  }

  List<GroupRemains> damagedGroups() {
    return damagedGroups;
  }
}
