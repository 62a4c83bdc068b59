package dev.chunkwatch.formats.salvage.hdf5.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Dataspace;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.DatatypeParser;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.AttributeParts;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeLinks;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Gives the result objects, attributes and values that the file itself does not hold. */
public final class TreeEditor extends TreeReader {
  /** Room for the start of a header, which leads to its messages. */
  private static final int HEADER_BYTES = 64;

  private final AddressSpace space;
  private final HeapWriter heap;
  private final MessageEncoder messages;
  private final Set<TreeObject> rebuilt = new HashSet<>();

  // The new heap cannot be read back, so what was put there is remembered.
  private final IdentityHashMap<Attribute, List<String>> newTexts = new IdentityHashMap<>();
  private final IdentityHashMap<Attribute, List<TreeObject>> newScales = new IdentityHashMap<>();

  public TreeEditor(Hdf5File file, ObjectTree tree, AddressSpace space) {
    super(file, tree);
    this.space = space;
    heap = new HeapWriter(file, space);
    messages = new MessageEncoder(file);
  }

  /** Whether an object's header is not from the file. */
  public boolean isRebuilt(TreeObject node) {
    return node.address() == Block.UNDEFINED || rebuilt.contains(node);
  }

  /** The address that an object has in the result. A new one gets it now. */
  public long addressOf(TreeObject node) {
    if (node.address() == Block.UNDEFINED) {
      rebuilt.add(node);
      node.moveTo(space.append(new StructureEncoder().padTo(HEADER_BYTES)));
    }
    return node.address();
  }

  public TreeObject addGroup(TreeObject parent, String name) {
    HeaderMessage info = messages.compact(MessageType.LINK_INFO, OptionalLong.empty());
    return TreeLinks.add(tree(), parent, name, List.of(info));
  }

  public Optional<DatasetRecovery> addDataset(WriteHistory.Dataset layout) {
    Optional<DatasetRecovery> added = tree().add(layout);
    added.ifPresent(this::register);
    return added;
  }

  /** Adds a dataset of strings. */
  public TreeObject addTexts(TreeObject parent, String name, List<String> texts) {
    TreeObject node =
        TreeLinks.add(tree(), parent, name, List.of(messages.of(MessageType.DATATYPE, textType())));
    store(node, List.of((long) texts.size()), encode(texts).buffer());
    return node;
  }

  /** Replaces all that a dataset holds, and stores it in one piece. */
  public void store(TreeObject node, List<Long> shape, ByteBuffer values) {
    long address =
        values.hasRemaining()
            ? space.append(new StructureEncoder().bytes(values))
            : Block.UNDEFINED;
    ByteBuffer fill =
        dataset(node)
            .filter(it -> !it.dataset().type().usesHeap())
            .map(DatasetRecovery::fill)
            .orElse(ByteBuffer.allocate(0));
    node.remove(MessageType.FILTER_PIPELINE);
    node.replace(messages.dataspace(shape, shape));
    node.replace(messages.fill(fill, false));
    node.replace(messages.contiguous(address, values.remaining()));
    dataset(node).ifPresent(DatasetRecovery::withdraw);
  }

  /** Stores a variable-length value of {@code length} items, and returns its element. */
  public ByteBuffer addSequence(long length, ByteBuffer bytes) {
    return heap.add(length, bytes);
  }

  public void setText(TreeObject node, String name, String text) {
    set(node, name, textType(), List.of(), encode(List.of(text)))
        .ifPresent(it -> newTexts.put(it, List.of(text)));
  }

  public void setTexts(TreeObject node, String name, List<String> texts) {
    set(node, name, textType(), List.of((long) texts.size()), encode(texts))
        .ifPresent(it -> newTexts.put(it, texts));
  }

  public Optional<Attribute> set(
      TreeObject node,
      String name,
      StructureEncoder type,
      List<Long> shape,
      StructureEncoder value) {
    try {
      Datatype parsed = DatatypeParser.parse(file(), file().block(type.array(), 0, "datatype"));
      Dataspace extent = new Dataspace(shape, shape, value.size() / parsed.size());
      ByteBuffer encoded = messages.attribute(name, 0, type, shape, value).bytes();
      return put(node, new Attribute(stored(name), parsed, extent, value.buffer(), 0, encoded));
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  /** Sets an attribute like one of another file, with a value that points into this one. */
  public Optional<Attribute> setLike(
      TreeObject node,
      Attribute theirs,
      ByteBuffer value,
      List<String> texts,
      List<TreeObject> scales) {
    Optional<Attribute> added =
        AttributeParts.of(theirs)
            .map(parts -> new StructureEncoder().bytes(parts.head()).bytes(value).buffer())
            .flatMap(
                encoded ->
                    put(
                        node,
                        new Attribute(
                            theirs.name(), theirs.type(), theirs.space(), value, 0, encoded)));
    added.ifPresent(it -> newTexts.put(it, texts));
    added.ifPresent(it -> newScales.put(it, scales));
    return added;
  }

  @Override
  public List<String> texts(Attribute attribute) {
    List<String> known = newTexts.get(attribute);
    return known != null ? known : super.texts(attribute);
  }

  @Override
  public List<TreeObject> scales(Attribute dimensionList) {
    List<TreeObject> known = newScales.get(dimensionList);
    return known != null ? known : super.scales(dimensionList);
  }

  /** Does nothing if the object would then lose an attribute that is too large for a header. */
  private Optional<Attribute> put(TreeObject node, Attribute it) {
    if (!HeaderWriter.fits(it) || !node.attributes().stream().allMatch(HeaderWriter::fits)) {
      return Optional.empty();
    }
    node.attributes().removeIf(old -> old.name().equals(it.name()));
    int order = node.attributes().stream().mapToInt(Attribute::order).max().orElse(-1) + 1;
    Attribute added =
        new Attribute(it.name(), it.type(), it.space(), it.data(), order, it.encoded());
    node.attributes().add(added);
    node.changeAttributes();
    tree().netcdf().note(addressOf(node), added);
    return Optional.of(added);
  }

  /** Variable-length UTF-8. */
  private StructureEncoder textType() {
    return new StructureEncoder()
        .u32(0x010119)
        .u32(8L + file().offsetSize())
        .bytes(MessageEncoder.number('u', 1, false));
  }

  private StructureEncoder encode(List<String> texts) {
    StructureEncoder out = new StructureEncoder();
    for (String text : texts) {
      ByteBuffer bytes = UTF_8.encode(text);
      out.bytes(heap.add(bytes.remaining(), bytes));
    }
    return out;
  }
}
