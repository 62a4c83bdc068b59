package dev.chunkwatch.formats.salvage.hdf5.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks up the objects of a tree by path, and reads their attributes. */
public class TreeReader {
  private final Hdf5File file;
  private final ObjectTree tree;
  private final GlobalHeap heap;
  private final Map<TreeObject, DatasetRecovery> datasets = new HashMap<>();
  private final Map<Long, TreeObject> byAddress = new HashMap<>();

  public TreeReader(Hdf5File file, ObjectTree tree) {
    this.file = file;
    this.tree = tree;
    heap = new GlobalHeap(file);
    tree.datasets().forEach(dataset -> datasets.put(dataset.node(), dataset));
    tree.nodes().forEach(node -> byAddress.put(node.address(), node));
    byAddress.remove(Block.UNDEFINED);
  }

  public Hdf5File file() {
    return file;
  }

  public ObjectTree tree() {
    return tree;
  }

  public static StoredName stored(String name) {
    return new StoredName(new String(name.getBytes(UTF_8), ISO_8859_1));
  }

  public static Optional<TreeObject> child(TreeObject group, String name) {
    return Optional.ofNullable(group.children().get(stored(name)));
  }

  /** The path of an object's group. */
  public static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  public static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  public static Optional<Attribute> attribute(TreeObject node, String name) {
    return node.attributes().stream().filter(a -> a.name().bytes().equals(name)).findFirst();
  }

  public static boolean has(TreeObject node, String attribute) {
    return attribute(node, attribute).isPresent();
  }

  public Optional<TreeObject> find(String path) {
    Optional<TreeObject> node = Optional.of(tree.root());
    for (String name : path.isEmpty() ? new String[0] : path.split("/", -1)) {
      node = node.flatMap(group -> child(group, name));
    }
    return node;
  }

  public Optional<TreeObject> at(long address) {
    return Optional.ofNullable(byAddress.get(address));
  }

  public Optional<DatasetRecovery> dataset(TreeObject node) {
    return Optional.ofNullable(datasets.get(node));
  }

  protected void register(DatasetRecovery dataset) {
    datasets.put(dataset.node(), dataset);
  }

  /** The type of a dataset of numbers. */
  public Optional<NumberType> numberType(TreeObject node) {
    try {
      return NumberType.of(node.header().encoded(file, MessageType.DATATYPE));
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  /** The first string of an attribute, or an empty one. */
  public String text(TreeObject node, String name) {
    return attribute(node, name).flatMap(a -> texts(a).stream().findFirst()).orElse("");
  }

  /** The strings of an attribute; none if it has another type. */
  public List<String> texts(Attribute attribute) {
    List<String> texts = new ArrayList<>();
    ByteBuffer data = attribute.data();
    int size = (int) attribute.type().size();
    boolean text = AttributeParts.of(attribute).filter(AttributeParts::isText).isPresent();
    for (int at = 0; text && at < data.limit(); at += size) {
      ByteBuffer bytes = attribute.type().usesHeap() ? sequence(data, at) : data.slice(at, size);
      texts.add(UTF_8.decode(bytes).toString().split("\0", -1)[0]);
    }
    return texts;
  }

  /** The bytes of the variable-length value at a place in some elements; none if it is lost. */
  public ByteBuffer sequence(ByteBuffer elements, int at) {
    try {
      byte[] id =
          new StructureEncoder().bytes(elements.slice(at + 4, file.offsetSize() + 4)).array();
      Block in = file.block(id, 0, "global heap ID");
      GlobalHeap.HeapObject entry = heap.find(in.address(), in.u32());
      return heap.read(entry, 0, entry.size()).rest();
    } catch (Defect e) {
      return ByteBuffer.allocate(0);
    }
  }

  public boolean isScale(TreeObject node) {
    return text(node, "CLASS").equals("DIMENSION_SCALE");
  }

  /** The first scale of each dimension that has one. */
  public List<TreeObject> scales(Attribute dimensionList) {
    try {
      return tree.references().targets(dimensionList.type(), dimensionList.data()).stream()
          .flatMap(address -> at(address).stream())
          .toList();
    } catch (Defect e) {
      return List.of();
    }
  }
}
