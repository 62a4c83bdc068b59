package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Link;
import dev.chunkwatch.formats.hdf5.structure.Message;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Writes the headers that have changed, and the superblock. An old header keeps its address, as a
 * stub that leads to its new messages, so every reference to the object stays right.
 */
final class HeaderWriter {
  private static final int ATTRIBUTE_ORDER_TRACKED_AND_INDEXED = 0x0c;
  private static final int SMALLEST_COLLECTION = 4096;
  private static final Set<MessageType> DROPPED =
      EnumSet.of(MessageType.CONTINUATION, MessageType.REFERENCE_COUNT, MessageType.UNKNOWN);
  private static final Set<MessageType> LINKS =
      EnumSet.of(
          MessageType.LINK,
          MessageType.LINK_INFO,
          MessageType.GROUP_INFO,
          MessageType.SYMBOL_TABLE);

  private final Hdf5File file;
  private final Input input;
  private final Space space;
  private final Messages messages;

  HeaderWriter(Hdf5File file, Input input, Space space) {
    this.file = file;
    this.input = input;
    this.space = space;
    this.messages = new Messages(file);
  }

  /** Whether an attribute can be a message of a header. Larger ones need a heap. */
  static boolean fits(Attribute attribute) {
    return attribute.encoded().remaining() <= Messages.LARGEST;
  }

  /** Writes everything, with {@code report} as an attribute of {@code bearer}. */
  void write(Tree tree, Node bearer, String report) {
    bearer.changeAttributes();
    List<Node> changed = tree.nodes().stream().filter(Node::changed).toList();
    Set<Node> ordered =
        changed.stream().filter(this::tracksAttributeOrder).collect(Collectors.toSet());
    for (Node node : changed) {
      if (node.address() == Block.UNDEFINED) {
        node.moveTo(space.append(stub(0, 0, false)));
      }
    }
    for (Node node : changed) {
      List<Message> all = new ArrayList<>(node.header().messages());
      all.removeIf(message -> DROPPED.contains(message.type()));
      if (node.linksChanged()) {
        relink(node, all);
      }
      // A new header needs an attribute info message, which an old one does not have.
      if (node.attributesChanged() || !node.header().has(MessageType.ATTRIBUTE_INFO)) {
        listAttributes(
            node,
            all,
            ordered.contains(node),
            node == bearer ? Optional.of(report) : Optional.empty());
      }
      if (node.linkCount() > 1) {
        all.add(
            messages.of(MessageType.REFERENCE_COUNT, new Encoder().u8(0).u32(node.linkCount())));
      }
      header(node.address(), all, ordered.contains(node));
    }
    superblock(tree.root().address(), extension());
  }

  private boolean tracksAttributeOrder(Node node) {
    ByteBuffer prefix = input.read(file.superblock().base() + Math.max(0, node.address()), 6);
    return node.address() != Block.UNDEFINED && prefix.get(0) == 'O' && (prefix.get(5) & 0x04) != 0;
  }

  private void relink(Node group, List<Message> all) {
    boolean ordered =
        all.stream()
            .anyMatch(
                m ->
                    m.type() == MessageType.LINK_INFO
                        && m.bytes().limit() > 1
                        && (m.bytes().get(1) & 1) != 0);
    all.removeIf(message -> LINKS.contains(message.type()));
    List<Link> links = new ArrayList<>();
    // Headers are allocated in about the order of their creation, which netCDF lists them in.
    group.children().entrySet().stream()
        .map(child -> new Link.Hard(child.getKey(), child.getValue().address()))
        .sorted(Comparator.comparingLong(Link.Hard::address))
        .forEach(links::add);
    group.links().values().stream()
        .filter(link -> !(link instanceof Link.UserDefined))
        .forEach(links::add);
    all.add(messages.compact(MessageType.LINK_INFO, order(ordered, links.size())));
    all.add(messages.of(MessageType.GROUP_INFO, new Encoder().u16(0)));
    for (int i = 0; i < links.size(); i++) {
      all.add(messages.link(links.get(i), order(ordered, i)));
    }
  }

  private void listAttributes(
      Node node, List<Message> all, boolean ordered, Optional<String> report) {
    all.removeIf(m -> m.type() == MessageType.ATTRIBUTE || m.type() == MessageType.ATTRIBUTE_INFO);
    int next = 0;
    for (Attribute attribute : node.attributes()) {
      all.add(
          Message.of(
              file,
              MessageType.ATTRIBUTE,
              attribute.order(),
              new Encoder().bytes(attribute.encoded()).array()));
      next = Math.max(next, attribute.order() + 1);
    }
    if (report.isPresent()) {
      List<String> taken = node.attributes().stream().map(a -> a.name().bytes()).toList();
      all.add(text(ReportJson.attributeName(taken), next++, report.get()));
    }
    all.add(messages.compact(MessageType.ATTRIBUTE_INFO, order(ordered, next)));
  }

  /** A string of fixed length, which classic netCDF has too, unless a header has no room for it. */
  private Message text(String name, int order, String ascii) {
    if (ascii.length() < Messages.LARGEST - 256) {
      return messages.attribute(
          name, order, new Encoder().u32(0x0113).u32(ascii.length()), new Encoder().text(ascii));
    }
    int header = (8 + file.lengthSize() + 7) & ~7;
    int size = 2 * header + ((Math.max(ascii.length(), SMALLEST_COLLECTION) + 7) & ~7);
    Encoder collection =
        new Encoder().text("GCOL").u32(1).number(size, file.lengthSize()).padTo(header);
    collection.u16(1).u16(0).u32(0).number(ascii.length(), file.lengthSize()).padTo(2L * header);
    long address = space.append(collection.text(ascii).padTo(size));
    Encoder type =
        new Encoder().u32(0x0119).u32(8L + file.offsetSize()).bytes(Messages.number('u', 1, false));
    return messages.attribute(
        name,
        order,
        type,
        new Encoder().u32(ascii.length()).number(address, file.offsetSize()).u32(1));
  }

  private static OptionalLong order(boolean tracked, long place) {
    return tracked ? OptionalLong.of(place) : OptionalLong.empty();
  }

  private void header(long address, List<Message> all, boolean ordered) {
    Encoder block = new Encoder().text("OCHK");
    all.forEach(message -> encode(block, message, ordered));
    block.checksum();
    space.write(address, stub(space.append(block), block.size(), ordered));
  }

  /** HDF5 leaves room in every header for a continuation message, and this needs no more. */
  private Encoder stub(long block, long size, boolean ordered) {
    Encoder where = new Encoder().number(block, file.offsetSize()).number(size, file.lengthSize());
    Encoder body = encode(new Encoder(), messages.of(MessageType.CONTINUATION, where), ordered);
    Encoder prefix =
        new Encoder().text("OHDR").u8(2).u8(ordered ? ATTRIBUTE_ORDER_TRACKED_AND_INDEXED : 0);
    return prefix.u8(body.size()).bytes(body.buffer()).checksum();
  }

  private static Encoder encode(Encoder out, Message message, boolean ordered) {
    out.u8(message.type().code()).u16(message.bytes().remaining()).u8(message.flags());
    return out.number(message.order(), ordered ? 2 : 0).bytes(message.bytes());
  }

  /** Drops the record of free space, which may hold recovered chunks. */
  private long extension() {
    long address = file.superblock().extension();
    try {
      List<Message> kept =
          ObjectHeader.read(file, address).messages().stream()
              .filter(
                  m ->
                      m.type() == MessageType.SHARED_MESSAGE_TABLE
                          || m.type() == MessageType.BTREE_RANKS)
              .toList();
      if (kept.isEmpty()) {
        return Block.UNDEFINED;
      }
      header(address, kept, false);
      return address;
    } catch (Defect none) {
      return Block.UNDEFINED;
    }
  }

  private void superblock(long root, long extension) {
    Superblock old = file.superblock();
    int width = old.offsetSize();
    Encoder out = new Encoder().text(Superblock.SIGNATURE).u8(old.version());
    if (old.version() >= 2) {
      out.u8(width).u8(old.lengthSize()).u8(0).number(old.base(), width).number(extension, width);
      out.number(space.end(), width).number(root, width).checksum();
    } else {
      out.u32(0)
          .u8(width)
          .u16(old.lengthSize())
          .u16(old.ranks().groupLeaf())
          .u16(old.ranks().groupInternal());
      out.u32(0).number(old.ranks().chunk(), 4 * old.version());
      out.number(old.base(), width)
          .number(Block.UNDEFINED, width)
          .number(space.end(), width)
          .number(Block.UNDEFINED, width);
      out.number(0, old.lengthSize()).number(root, width).padTo(old.size());
    }
    space.write(0, out);
  }
}
