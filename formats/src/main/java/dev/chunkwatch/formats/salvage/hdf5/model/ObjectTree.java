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
import dev.chunkwatch.formats.hdf5.group.Group;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The objects that a file's own metadata still leads to, and those that are added to them. */
public final class ObjectTree {
  /** The bytes that {@code H5Tencode} puts before a datatype message. */
  private static final int TYPE_PREFIX = 2;

  private final Hdf5File file;
  private final SalvageNotes notes;
  private final MessageEncoder messages;
  private final GlobalHeap heap;
  private final HeapReferences references;
  private final NetcdfAttributes netcdf = new NetcdfAttributes();
  private final Map<Long, TreeObject> byAddress = new HashMap<>();
  private final List<TreeObject> nodes = new ArrayList<>();
  private final Map<TreeObject, DatasetRecovery> datasets = new LinkedHashMap<>();
  private final TreeObject root;
  private final boolean ownRoot;

  public ObjectTree(Hdf5File file, SalvageNotes notes) {
    this.file = file;
    this.notes = notes;
    messages = new MessageEncoder(file);
    heap = new GlobalHeap(file);
    references = new HeapReferences(file, heap);
    Optional<TreeObject> found = read("", file.superblock().root());
    ownRoot = found.isPresent();
    root = found.orElseGet(() -> newGroup(""));
    for (int i = 0; ownRoot && i < nodes.size(); i++) {
      if (nodes.get(i).header().isGroup()) {
        readLinks(nodes.get(i));
      }
    }
    nodes.forEach(this::dropLostDimensions);
  }

  public TreeObject root() {
    return root;
  }

  public boolean hasOwnRoot() {
    return ownRoot;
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
    try {
      ByteBuffer own = recovery.node().header().encoded(file, MessageType.DATATYPE).slice();
      int size = encoded.remaining() - TYPE_PREFIX;
      // An old header pads its messages.
      return size > 0
          && size <= own.limit()
          && own.slice(0, size).equals(encoded.slice().slice(TYPE_PREFIX, size));
    } catch (Defect e) {
      return false;
    }
  }

  /** Adds an empty dataset, with the groups above it. */
  public Optional<DatasetRecovery> add(WriteHistory.Dataset layout) {
    List<StoredName> names = names(layout.path());
    try {
      if (names.isEmpty()) {
        throw Defect.unverified(FindingKind.LIMIT, "it has no name");
      }
      String path = names.stream().map(StoredName::toString).collect(Collectors.joining("/"));
      TreeObject node = new TreeObject(path, headerOf(layout));
      Dataset dataset = Dataset.of(file, node.header());
      TreeObject group = root;
      for (StoredName name : names.subList(0, names.size() - 1)) {
        TreeObject next = group.children().get(name);
        group = next != null ? next : link(group, name, newGroup(below(group, name)));
      }
      nodes.add(link(group, names.get(names.size() - 1), node));
      return Optional.of(register(node, dataset));
    } catch (Defect e) {
      notes.add("the dataset " + layout.path() + " cannot be rebuilt: " + e.getMessage());
      return Optional.empty();
    }
  }

  /** A new group, under the first name like this one that is free. */
  public TreeObject groupInRoot(String wanted) {
    StoredName name = new StoredName(wanted);
    if (root.children().containsKey(name) || root.links().containsKey(name)) {
      return groupInRoot(wanted + "_");
    }
    TreeObject group = newGroup(wanted);
    root.adopt(name, group);
    root.changeLinks();
    return group;
  }

  private ObjectHeader headerOf(WriteHistory.Dataset layout) throws Defect {
    ByteBuffer encoded = layout.type().slice();
    StructureEncoder type =
        new StructureEncoder().bytes(encoded.position(Math.min(TYPE_PREFIX, encoded.limit())));
    boolean chunked = layout.storage() == WriteHistory.Storage.CHUNKED;
    List<HeaderMessage> parts = new ArrayList<>();
    parts.add(messages.of(MessageType.DATATYPE, type));
    long size = Datatype.of(file, new ObjectHeader(0, parts)).size();
    parts.add(messages.dataspace(layout.shape(), layout.maxShape()));
    parts.add(messages.fill(layout.fill(), chunked));
    if (!layout.filters().isEmpty()) {
      parts.add(messages.filters(layout.filters()));
    }
    parts.add(
        chunked
            ? messages.chunked(Block.UNDEFINED, layout.chunk(), size)
            : messages.contiguous(
                Block.UNDEFINED, layout.shape().stream().reduce(size, (a, b) -> a * b)));
    return new ObjectHeader(Block.UNDEFINED, parts);
  }

  private static TreeObject link(TreeObject group, StoredName name, TreeObject child)
      throws Defect {
    if (!group.header().isGroup()
        || group.children().containsKey(name)
        || group.links().containsKey(name)) {
      throw Defect.unverified(FindingKind.LIMIT, "its path is taken by another object");
    }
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
    datasets.put(node, recovery);
    return recovery;
  }

  private Optional<TreeObject> read(String path, long address) {
    if (byAddress.containsKey(address)) {
      return Optional.of(byAddress.get(address));
    }
    try {
      List<Defect> lost = new ArrayList<>();
      TreeObject node = new TreeObject(path, ObjectHeader.read(file, address, lost::add));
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
      }
      readAttributes(node);
      byAddress.put(address, node);
      nodes.add(node);
      return Optional.of(node);
    } catch (Defect e) {
      notes.add((path.isEmpty() ? "the root group" : "/" + path) + " is lost: " + e.getMessage());
      return Optional.empty();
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

  private void readLinks(TreeObject group) {
    Consumer<Defect> lost =
        defect -> {
          notes.add("links of /" + group.path() + " are lost: " + defect.getMessage());
          group.changeLinks();
        };
    Consumer<Link> keep =
        link -> {
          if (link instanceof Link.Hard hard) {
            read(below(group, link.name()), hard.address())
                .ifPresentOrElse(child -> group.adopt(link.name(), child), group::changeLinks);
          } else {
            group.links().put(link.name(), link);
          }
        };
    try {
      Group.open(file, group.header(), lost).forEach(keep, lost);
    } catch (Defect e) {
      lost.accept(e);
    }
  }

  /**
   * Removes a variable's references to dimensions if any is lost, since netCDF would not open the
   * file.
   */
  private void dropLostDimensions(TreeObject node) {
    boolean listed = false;
    for (Attribute attribute : node.attributes()) {
      listed |= attribute.name().bytes().equals("DIMENSION_LIST") && leadsSomewhere(attribute);
    }
    boolean isScale = node.attributes().stream().anyMatch(a -> a.name().bytes().equals("CLASS"));
    Set<String> names = Set.of("DIMENSION_LIST", "_Netcdf4Coordinates");
    if (!listed && !isScale && node.attributes().removeIf(a -> names.contains(a.name().bytes()))) {
      notes.add("/" + node.path() + " has lost the names of its dimensions");
      node.changeAttributes();
    }
  }

  private boolean leadsSomewhere(Attribute dimensions) {
    try {
      return byAddress
          .keySet()
          .containsAll(references.targets(dimensions.type(), dimensions.data()));
    } catch (Defect e) {
      return false;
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
