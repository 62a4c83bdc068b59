package dev.chunkwatch.formats.salvage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.HeapReferences;
import dev.chunkwatch.formats.hdf5.NetcdfMarks;
import dev.chunkwatch.formats.hdf5.structure.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Datatype;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Group;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import dev.chunkwatch.formats.hdf5.structure.Link;
import dev.chunkwatch.formats.hdf5.structure.Message;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.Name;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.VirtualMapping;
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
final class Tree {
  /** The bytes that {@code H5Tencode} puts before a datatype message. */
  private static final int TYPE_PREFIX = 2;

  private final Hdf5File file;
  private final Notes notes;
  private final Messages messages;
  private final GlobalHeap heap;
  private final HeapReferences references;
  private final NetcdfMarks netcdf = new NetcdfMarks();
  private final Map<Long, Node> byAddress = new HashMap<>();
  private final List<Node> nodes = new ArrayList<>();
  private final Map<Node, Rescue> datasets = new LinkedHashMap<>();
  private final Node root;
  private final boolean ownRoot;

  Tree(Hdf5File file, Notes notes) {
    this.file = file;
    this.notes = notes;
    messages = new Messages(file);
    heap = new GlobalHeap(file);
    references = new HeapReferences(file, heap);
    Optional<Node> found = read("", file.superblock().root());
    ownRoot = found.isPresent();
    root = found.orElseGet(() -> newGroup(""));
    for (int i = 0; ownRoot && i < nodes.size(); i++) {
      if (nodes.get(i).header().isGroup()) {
        readLinks(nodes.get(i));
      }
    }
    nodes.forEach(this::dropLostDimensions);
  }

  Node root() {
    return root;
  }

  boolean hasOwnRoot() {
    return ownRoot;
  }

  List<Node> nodes() {
    return nodes;
  }

  List<Rescue> datasets() {
    return List.copyOf(datasets.values());
  }

  HeapReferences references() {
    return references;
  }

  NetcdfMarks netcdf() {
    return netcdf;
  }

  Optional<Rescue> find(String path) {
    Node node = root;
    for (Name name : names(path)) {
      node = node.children().get(name);
      if (node == null) {
        return Optional.empty();
      }
    }
    return Optional.ofNullable(datasets.get(node));
  }

  /** Whether a dataset's type is the one that {@code H5Tencode} gave. */
  boolean hasType(Rescue rescue, ByteBuffer encoded) {
    try {
      ByteBuffer own = rescue.node().header().encoded(file, MessageType.DATATYPE).slice();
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
  Optional<Rescue> add(History.Dataset layout) {
    List<Name> names = names(layout.path());
    try {
      if (names.isEmpty()) {
        throw Defect.unverified("limit", "it has no name");
      }
      String path = names.stream().map(Name::toString).collect(Collectors.joining("/"));
      Node node = new Node(path, headerOf(layout));
      Dataset dataset = Dataset.of(file, node.header());
      Node group = root;
      for (Name name : names.subList(0, names.size() - 1)) {
        Node next = group.children().get(name);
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
  Node groupInRoot(String wanted) {
    Name name = new Name(wanted);
    if (root.children().containsKey(name) || root.links().containsKey(name)) {
      return groupInRoot(wanted + "_");
    }
    Node group = newGroup(wanted);
    root.adopt(name, group);
    root.changeLinks();
    return group;
  }

  private ObjectHeader headerOf(History.Dataset layout) throws Defect {
    ByteBuffer encoded = layout.type().slice();
    Encoder type = new Encoder().bytes(encoded.position(Math.min(TYPE_PREFIX, encoded.limit())));
    boolean chunked = layout.storage() == History.Storage.CHUNKED;
    List<Message> parts = new ArrayList<>();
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

  private static Node link(Node group, Name name, Node child) throws Defect {
    if (!group.header().isGroup()
        || group.children().containsKey(name)
        || group.links().containsKey(name)) {
      throw Defect.unverified("limit", "its path is taken by another object");
    }
    group.adopt(name, child);
    group.changeLinks();
    return child;
  }

  private Node newGroup(String path) {
    Message info = messages.compact(MessageType.LINK_INFO, OptionalLong.empty());
    Node group = new Node(path, new ObjectHeader(Block.UNDEFINED, List.of(info)));
    group.changeLinks();
    nodes.add(group);
    return group;
  }

  private Rescue register(Node node, Dataset dataset) {
    Rescue rescue = new Rescue(datasets.size(), node, dataset);
    datasets.put(node, rescue);
    return rescue;
  }

  private Optional<Node> read(String path, long address) {
    if (byAddress.containsKey(address)) {
      return Optional.of(byAddress.get(address));
    }
    try {
      List<Defect> lost = new ArrayList<>();
      Node node = new Node(path, ObjectHeader.read(file, address, lost::add));
      readContent(node);
      for (Defect defect : lost) {
        notes.add("a part of the header of /" + path + " is lost: " + defect.getMessage());
        node.changeAttributes();
      }
      Rescue rescue = datasets.get(node);
      if (!lost.isEmpty() && rescue != null && rescue.isChunked() && !rescue.isFiltered()) {
        rescue.doubt("the lost part of its header may have listed filters");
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

  private void readContent(Node node) throws Defect {
    ObjectHeader header = node.header();
    if (header.isGroup()) {
      return;
    } else if (node.path().isEmpty()) {
      throw Defect.damaged("bad-metadata", "it is no group");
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

  private void readAttributes(Node node) {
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

  private void readLinks(Node group) {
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

  /** netCDF opens no file in which a variable names a dimension that is not there. */
  private void dropLostDimensions(Node node) {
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

  private static String below(Node group, Name name) {
    return group.path().isEmpty() ? name.toString() : group.path() + "/" + name;
  }

  private static List<Name> names(String path) {
    return Arrays.stream(path.split("/", -1))
        .filter(name -> !name.isEmpty())
        .map(name -> new Name(new String(name.getBytes(UTF_8), ISO_8859_1)))
        .toList();
  }
}
