package dev.chunkwatch.formats.salvage.hdf5.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.NetcdfAttributes;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.VirtualMapping;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.group.GroupRemains;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The objects that a file's own metadata still leads to, and those that are added to them. */
public final class ObjectTree {
  private final Hdf5File file;
  private final SalvageNotes notes;
  private final MessageEncoder messages;
  private final DescribedDatasets described;
  private final GlobalHeap heap;
  private final HeapReferences references;
  private final NetcdfAttributes netcdf = new NetcdfAttributes();
  private final Map<Long, TreeObject> byAddress = new HashMap<>();
  private final List<TreeObject> nodes = new ArrayList<>();
  private final Map<TreeObject, DatasetRecovery> datasets = new LinkedHashMap<>();
  private final Set<Long> unusable = new HashSet<>();
  private final TreeObject root;
  private final boolean ownRoot;
  private boolean lostLinks;
  private boolean lostAttributes;

  public ObjectTree(Hdf5File file, SalvageNotes notes) {
    this.file = file;
    this.notes = notes;
    messages = new MessageEncoder(file);
    described = new DescribedDatasets(file, messages);
    heap = new GlobalHeap(file);
    references = new HeapReferences(file, heap);
    Optional<TreeObject> found = read("", file.superblock().root(), null);
    ownRoot = found.filter(node -> node.address() != Block.UNDEFINED).isPresent();
    root = found.orElseGet(() -> newGroup(""));
    readGroups(0);
  }

  public TreeObject root() {
    return root;
  }

  public boolean hasOwnRoot() {
    return ownRoot;
  }

  /** Whether the file may hold objects that the root no longer leads to. */
  public boolean hasLostLinks() {
    return lostLinks;
  }

  public boolean hasLosses() {
    return lostLinks || lostAttributes;
  }

  /** The object whose header is at an address of the file. */
  public Optional<TreeObject> at(long address) {
    return Optional.ofNullable(byAddress.get(address));
  }

  public Optional<DatasetRecovery> datasetOf(TreeObject node) {
    return Optional.ofNullable(datasets.get(node));
  }

  /** Whether the header at an address is not in the tree, and not known to be unusable. */
  public boolean isAttachable(long address) {
    return !byAddress.containsKey(address) && !unusable.contains(address);
  }

  /** Keeps the header at an address out of the tree. */
  public void exclude(long address) {
    unusable.add(address);
  }

  /** Adds an object of the file and all below it, unless it is unusable or the name is taken. */
  public boolean attach(TreeObject group, StoredName name, long address, @Nullable String doubt) {
    if (!isAttachable(address) || group.hasMember(name)) {
      return false;
    }
    int first = nodes.size();
    Optional<TreeObject> found = read(below(group, name), address, doubt);
    found.ifPresent(node -> link(group, name, node));
    lostLinks = true;
    readGroups(first);
    return found.isPresent();
  }

  /** The same at a path, with the groups above it. */
  public boolean attach(String path, long address, String doubt) {
    List<StoredName> names = names(path);
    return !names.isEmpty()
        && groupAt(root, names.subList(0, names.size() - 1))
            .map(group -> attach(group, names.get(names.size() - 1), address, doubt))
            .orElse(false);
  }

  /** The group at a path below another, which is made if need be. Empty if the path is taken. */
  public Optional<TreeObject> groupAt(TreeObject start, String path) {
    return groupAt(start, names(path));
  }

  private Optional<TreeObject> groupAt(TreeObject start, List<StoredName> names) {
    TreeObject group = start;
    for (StoredName name : names) {
      TreeObject next =
          group.hasMember(name)
              ? group.children().get(name)
              : link(group, name, newGroup(below(group, name)));
      if (next == null || !next.header().isGroup()) {
        return Optional.empty();
      }
      group = next;
    }
    return Optional.of(group);
  }

  public List<TreeObject> nodes() {
    return nodes;
  }

  public List<DatasetRecovery> datasets() {
    return List.copyOf(datasets.values());
  }

  public HeapReferences references() {
    return references;
  }

  public NetcdfAttributes netcdf() {
    return netcdf;
  }

  public Optional<DatasetRecovery> find(String path) {
    TreeObject node = root;
    for (StoredName name : names(path)) {
      node = node.children().get(name);
      if (node == null) {
        return Optional.empty();
      }
    }
    return Optional.ofNullable(datasets.get(node));
  }

  /** Whether a dataset's type is the one that {@code H5Tencode} gave. */
  public boolean hasType(DatasetRecovery recovery, ByteBuffer encoded) {
    return described.hasType(recovery.node().header(), encoded);
  }

  /** Adds an empty dataset, with the groups above it. */
  public Optional<DatasetRecovery> add(WriteHistory.Dataset layout) {
    List<StoredName> names = names(layout.path());
    try {
      if (names.isEmpty()) {
        throw Defect.unverified(FindingKind.LIMIT, "it has no name");
      }
      String path = names.stream().map(StoredName::toString).collect(Collectors.joining("/"));
      TreeObject node = new TreeObject(path, described.headerOf(layout));
      Dataset dataset = Dataset.of(file, node.header());
      StoredName name = names.get(names.size() - 1);
      TreeObject group =
          groupAt(root, names.subList(0, names.size() - 1))
              .filter(found -> !found.hasMember(name))
              .orElseThrow(
                  () ->
                      Defect.unverified(FindingKind.LIMIT, "its path is taken by another object"));
      nodes.add(link(group, name, node));
      return Optional.of(register(node, dataset));
    } catch (Defect e) {
      notes.add("the dataset " + layout.path() + " cannot be rebuilt: " + e.getMessage());
      return Optional.empty();
    }
  }

  /** A new group, under the first name like this one that is free. */
  public TreeObject groupInRoot(String wanted) {
    StoredName name = new StoredName(wanted);
    if (root.hasMember(name)) {
      return groupInRoot(wanted + "_");
    }
    TreeObject group = newGroup(wanted);
    root.adopt(name, group);
    root.changeLinks();
    return group;
  }

  private static TreeObject link(TreeObject group, StoredName name, TreeObject child) {
    group.adopt(name, child);
    group.changeLinks();
    return child;
  }

  private TreeObject newGroup(String path) {
    HeaderMessage info = messages.compact(MessageType.LINK_INFO, OptionalLong.empty());
    TreeObject group = new TreeObject(path, new ObjectHeader(Block.UNDEFINED, List.of(info)));
    group.changeLinks();
    nodes.add(group);
    return group;
  }

  private DatasetRecovery register(TreeObject node, Dataset dataset) {
    DatasetRecovery recovery = new DatasetRecovery(datasets.size(), node, dataset);
    node.doubt().ifPresent(recovery::doubt);
    datasets.put(node, recovery);
    return recovery;
  }

  private Optional<TreeObject> read(String path, long address, @Nullable String doubt) {
    if (!isAttachable(address)) {
      // A link in doubt may be an old one to an object that has moved, or close a cycle.
      return at(address).filter(node -> doubt == null);
    }
    try {
      List<Defect> lost = new ArrayList<>();
      TreeObject node = new TreeObject(path, ObjectHeader.read(file, address, lost::add));
      node.doubt(doubt);
      readContent(node);
      for (Defect defect : lost) {
        notes.add("a part of the header of /" + path + " is lost: " + defect.getMessage());
        node.changeAttributes();
      }
      DatasetRecovery recovery = datasets.get(node);
      if (!lost.isEmpty() && recovery != null && recovery.isChunked() && !recovery.isFiltered()) {
        recovery.doubt("the lost part of its header may have listed filters");
      }
      if (!lost.isEmpty() && node.header().isGroup()) {
        node.changeLinks();
        lostLinks = true;
      }
      lostAttributes |= !lost.isEmpty();
      readAttributes(node);
      byAddress.put(address, node);
      nodes.add(node);
      return Optional.of(node);
    } catch (Defect e) {
      notes.add((path.isEmpty() ? "the root group" : "/" + path) + " is lost: " + e.getMessage());
      lostLinks = true;
      unusable.add(address);
      return GroupRemains.afterLostHeader(file, address)
          .map(
              remains -> {
                TreeObject group = newGroup(path);
                group.doubt(path.isEmpty() ? null : "the header of a group above is lost");
                group.damaged(remains);
                return group;
              });
    }
  }

  private void readContent(TreeObject node) throws Defect {
    ObjectHeader header = node.header();
    if (header.isGroup()) {
      return;
    } else if (node.path().isEmpty()) {
      throw Defect.damaged(FindingKind.BAD_METADATA, "it is no group");
    } else if (!header.isDataset()) {
      Datatype.of(file, header);
      return;
    }
    Dataset dataset = Dataset.of(file, header);
    if (dataset.layout() instanceof Layout.Virtual virtual) {
      VirtualMapping.read(heap, virtual);
    }
    register(node, dataset);
  }

  private void readAttributes(TreeObject node) {
    Consumer<Defect> lost =
        defect -> {
          notes.add("an attribute of /" + node.path() + " is lost: " + defect.getMessage());
          node.changeAttributes();
          lostAttributes = true;
        };
    Consumer<Attribute> keep =
        attribute -> {
          try {
            references.check(attribute.type(), attribute.data());
            netcdf.note(node.address(), attribute);
            node.attributes().add(attribute);
          } catch (Defect e) {
            lost.accept(e);
          }
        };
    try {
      Attribute.forEach(file, node.header(), keep, lost);
    } catch (Defect e) {
      lost.accept(e);
    }
  }

  /** Reads the links of the groups from the node {@code first} on, and of those they lead to. */
  private void readGroups(int first) {
    for (int i = first; i < nodes.size(); i++) {
      TreeObject node = nodes.get(i);
      if (node.header().isGroup()) {
        readLinks(node, node.remains().orElseGet(() -> remainsOf(node)));
      }
    }
  }

  private GroupRemains remainsOf(TreeObject group) {
    return GroupRemains.read(
        file,
        group.header(),
        defect -> notes.add("links of /" + group.path() + " are lost: " + defect.getMessage()));
  }

  private void readLinks(TreeObject group, GroupRemains remains) {
    if (remains.damaged()) {
      group.damaged(remains);
      lostLinks = true;
    }
    for (Link link : remains.links()) {
      if (link instanceof Link.Hard hard) {
        read(below(group, link.name()), hard.address(), group.doubt().orElse(null))
            .ifPresentOrElse(child -> adopt(group, link.name(), child), group::changeLinks);
      } else {
        group.links().put(link.name(), link);
      }
    }
  }

  private static void adopt(TreeObject group, StoredName name, TreeObject child) {
    group.adopt(name, child);
    if (child.address() == Block.UNDEFINED) {
      group.changeLinks();
    }
  }

  private static String below(TreeObject group, StoredName name) {
    return group.path().isEmpty() ? name.toString() : group.path() + "/" + name;
  }

  private static List<StoredName> names(String path) {
    return Arrays.stream(path.split("/", -1))
        .filter(name -> !name.isEmpty())
        .map(name -> new StoredName(new String(name.getBytes(UTF_8), ISO_8859_1)))
        .toList();
  }
}
