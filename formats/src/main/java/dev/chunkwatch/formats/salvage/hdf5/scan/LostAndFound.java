package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.group.GroupRemains;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.RangeSet;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Adds the objects that no link leads to any more. They get the names that survive, and otherwise
 * go under {@code /lost+found}. A deleted object's header survives too, so an object is in doubt
 * unless a chain of pointers from the root shows that it is in use.
 */
public final class LostAndFound {
  private static final String GROUP = "lost+found";
  private static final String UNLINKED =
      "no link leads there from the root, and a deleted object would look the same";
  private static final int HEADER_PREFIX = 16;

  private final Hdf5File file;
  private final ScannedSource source;
  private final SalvageInput input;
  private final ObjectTree tree;
  private final ByteAccount account;
  private final SalvageNotes notes;
  private final RangeSet taken = new RangeSet();
  private final List<DatasetRecovery> brokenIndexes = new ArrayList<>();
  private final Set<Long> overwritten = new HashSet<>();
  private Map<Long, String> expected = Map.of();
  private @Nullable TreeObject lostAndFound;
  private int nodesTaken;
  private int nameless;
  private long listed;

  public LostAndFound(
      Hdf5File file,
      ScannedSource source,
      SalvageInput input,
      ObjectTree tree,
      ByteAccount account,
      SalvageNotes notes) {
    this.file = file;
    this.source = source;
    this.input = input;
    this.tree = tree;
    this.account = account;
    this.notes = notes;
  }

  /** Scans the file unless it was closed and nothing is missing. Returns whether it did. */
  public boolean search(boolean unclosed, SalvageHints hints) throws IOException {
    // What a closed file's whole groups do not list was deleted.
    boolean hasOrphans = unclosed || tree.hasLostLinks();
    if (!hasOrphans
        && tree.datasets().stream()
            .allMatch(d -> DataExtents.forEach(file, d.dataset(), (at, size) -> listed += size))) {
      return false;
    }
    takeNewData();
    StructureScan scan = new StructureScan(input, file.superblock().base(), input.size());
    WorkLimit limit = new WorkLimit(source);
    if (hasOrphans) {
      addOrphans(scan, hints, limit);
    }
    limit.renew();
    tieLeaves(scan, limit);
    countGroupStructures(scan);
    if (!scan.isComplete() || limit.wasReached()) {
      notes.add("the scan met more structures than it can follow, so some objects may be missing");
    }
    return true;
  }

  /** For a file that needed no scan, whether the result has all the data that its indexes list. */
  public boolean isAllKept() {
    return account.usedBytes() >= listed;
  }

  private void addOrphans(StructureScan scan, SalvageHints hints, WorkLimit limit)
      throws IOException {
    Orphans orphans = new Orphans(file);
    for (long address : scan.addresses(StructureScan.Kind.HEADER)) {
      if (!taken.overlaps(address, 1) && limit.allowsMore()) {
        orphans.probe(address);
      }
    }
    expected = ExpectedNames.find(tree, orphans, hints, file.superblock().base());
    limit.renew();
    int before = tree.nodes().size();
    addMembers(0, Optional.empty(), limit);
    takeNewData();
    rejectOverwritten(orphans);

    List<GroupRemains> damaged = new ArrayList<>(orphans.damagedGroups());
    damaged.removeIf(group -> group.heap() == Block.UNDEFINED);
    Map<Long, GroupRemains> byHeap = new LinkedHashMap<>();
    damaged.forEach(group -> byHeap.put(group.heap(), group));
    tree.nodes().forEach(node -> node.remains().ifPresent(g -> byHeap.put(g.heap(), g)));
    LooseNames names =
        new LooseNames(
            file,
            scan,
            List.copyOf(byHeap.values()),
            address -> orphans.isTop(address) && tree.at(address).isEmpty(),
            limit);
    limit.renew();
    addMembers(0, Optional.of(names), limit);
    // Groups go before what is expected in them, and members go last, in case of a cycle.
    List<Long> rest = new ArrayList<>(orphans.addresses());
    rest.sort(
        Comparator.comparing((Long address) -> !orphans.isTop(address) || names.hasGroup(address))
            .thenComparing(address -> expected.getOrDefault(address, "").length()));
    for (long address : rest) {
      if (limit.allowsMore()) {
        int first = tree.nodes().size();
        addOrphan(address, names.of(address));
        addMembers(first, Optional.of(names), limit);
      }
    }
    takeNewData();
    report(tree.nodes().stream().skip(before).filter(n -> n.address() != Block.UNDEFINED).count());
  }

  /** Adds what the damaged groups from the node {@code first} on still know of their members. */
  private void addMembers(int first, Optional<LooseNames> names, WorkLimit limit) {
    for (int i = first; i < tree.nodes().size() && limit.allowsMore(); i++) {
      TreeObject group = tree.nodes().get(i);
      if (group.remains().isEmpty()) {
        continue;
      }
      GroupRemains remains = group.remains().get();
      for (Link.Hard link : names.map(n -> n.ofHeap(remains.heap())).orElse(List.of())) {
        tree.attach(group, link.name(), link.address(), UNLINKED);
      }
      for (long address : remains.nameless()) {
        if (limit.allowsMore() && tree.isAttachable(address) && !addAsExpected(address)) {
          addNameless(counterpart(group), address, group.doubt().orElse(null));
        }
      }
    }
  }

  private void addOrphan(long address, Optional<StoredName> name) {
    if (!tree.isAttachable(address) || addAsExpected(address)) {
      return;
    }
    // Names without a group are most likely those of the root, if that has lost some.
    boolean inRoot = !tree.hasOwnRoot() || tree.root().linksChanged();
    if (name.isEmpty()
        || !tree.attach(inRoot ? tree.root() : lostAndFound(), name.get(), address, UNLINKED)) {
      addNameless(lostAndFound(), address, UNLINKED);
    }
  }

  private boolean addAsExpected(long address) {
    String path = expected.get(address);
    return path != null && tree.attach(path, address, UNLINKED);
  }

  private void addNameless(TreeObject group, long address, @Nullable String doubt) {
    nameless += tree.attach(group, new StoredName("object_" + address), address, doubt) ? 1 : 0;
  }

  private TreeObject lostAndFound() {
    if (lostAndFound == null) {
      lostAndFound = tree.groupInRoot(GROUP);
    }
    return lostAndFound;
  }

  /** Where a group's nameless members go: to the same path below {@code /lost+found}. */
  private TreeObject counterpart(TreeObject group) {
    return group.path().startsWith(lostAndFound().path() + "/")
        ? group
        : tree.groupAt(lostAndFound(), group.path()).orElseGet(this::lostAndFound);
  }

  /** Notes where the objects that have been added since the last call lie. */
  private void takeNewData() {
    for (; nodesTaken < tree.nodes().size(); nodesTaken++) {
      TreeObject node = tree.nodes().get(nodesTaken);
      taken.add(node.address(), HEADER_PREFIX);
      tree.datasetOf(node)
          .filter(recovery -> !DataExtents.forEach(file, recovery.dataset(), taken::add))
          .ifPresent(brokenIndexes::add);
    }
  }

  /** Leaves out orphans that lie in a dataset's values, or whose values mostly lie in others. */
  private void rejectOverwritten(Orphans orphans) {
    List<Long> open = orphans.addresses().stream().filter(tree::isAttachable).toList();
    open.stream().filter(address -> taken.overlaps(address, 1)).forEach(overwritten::add);
    open.forEach(address -> taken.add(address, HEADER_PREFIX));
    Hdf5File quiet = file.unobserved();
    for (long address : open) {
      long[] balance = {0};
      DataExtents.Visitor weigh = (at, size) -> balance[0] += taken.overlaps(at, size) ? 1 : -1;
      orphans.dataset(address).ifPresent(d -> DataExtents.forEach(quiet, d.dataset(), weigh));
      if (balance[0] > 0) {
        overwritten.add(address);
      }
    }
    overwritten.forEach(tree::exclude);
  }

  private void tieLeaves(StructureScan scan, WorkLimit limit) {
    if (brokenIndexes.isEmpty()) {
      return;
    }
    LooseChunks chunks = new LooseChunks(file, brokenIndexes, taken, limit);
    long tied = 0;
    for (StructureScan.Kind kind : StructureScan.Kind.INDEX_LEAVES) {
      for (long address : scan.addresses(kind)) {
        if (!account.isMetadata(file.superblock().base() + address)
            && !taken.overlaps(address, 1)
            && chunks.tie(address)) {
          tied++;
        }
      }
    }
    if (tied > 0) {
      notes.used(SalvageReport.Means.SCAN);
      notes.add("parts of broken chunk indexes were found, and their chunks are inferred: " + tied);
    }
  }

  /** The nodes of a broken group are not data that was left out. */
  private void countGroupStructures(StructureScan scan) {
    long base = file.superblock().base();
    long entry = (long) file.lengthSize() + file.offsetSize();
    Superblock.Ranks ranks = file.ranks();
    Map.of(
            StructureScan.Kind.SYMBOL_NODE, 8 + 2 * (24 + entry) * ranks.groupLeaf(),
            StructureScan.Kind.GROUP_NODE,
                8 + file.offsetSize() + (2 * ranks.groupInternal() + 1) * entry,
            StructureScan.Kind.LOCAL_HEAP, 8 + file.lengthSize() + entry)
        .forEach(
            (kind, size) ->
                scan.addresses(kind).stream()
                    .filter(address -> !taken.overlaps(address, size))
                    .forEach(address -> account.occupied(base + address, size)));
  }

  private void report(long found) {
    if (found > 0) {
      notes.used(SalvageReport.Means.SCAN);
      notes.add("objects that were found although their links are lost: " + found);
    }
    if (nameless > 0) {
      notes.add(
          "objects whose names are lost are in /%s, with their attributes and members: %d"
              .formatted(lostAndFound().path(), nameless));
    }
    if (!overwritten.isEmpty()) {
      notes.add("objects left out because others have taken their space: " + overwritten.size());
    }
  }
}
