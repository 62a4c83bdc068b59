package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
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
public final class HeaderWriter {
  private static final int ATTRIBUTE_ORDER_TRACKED_AND_INDEXED = 0x0c;
  private static final int MIN_COLLECTION_BYTES = 4096;
  private static final Set<MessageType> DROPPED =
      EnumSet.of(MessageType.CONTINUATION, MessageType.REFERENCE_COUNT, MessageType.UNKNOWN);
  private static final Set<MessageType> LINKS =
      EnumSet.of(
          MessageType.LINK,
          MessageType.LINK_INFO,
          MessageType.GROUP_INFO,
          MessageType.SYMBOL_TABLE);

  private final Hdf5File file;
  private final SalvageInput input;
  private final AddressSpace space;
  private final MessageEncoder messages;

  public HeaderWriter(Hdf5File file, SalvageInput input, AddressSpace space) {
    this.file = file;
    this.input = input;
    this.space = space;
    this.messages = new MessageEncoder(file);
  }

  /** Whether an attribute can be a message of a header. Larger ones need a heap. */
  public static boolean fits(Attribute attribute) {
    return attribute.encoded().remaining() <= MessageEncoder.MAX_BYTES;
  }

  /** Writes everything, with {@code report} as an attribute of {@code reportHolder}. */
  public void write(ObjectTree tree, TreeObject reportHolder, String report) {
    reportHolder.changeAttributes();
    List<TreeObject> changed = tree.nodes().stream().filter(TreeObject::changed).toList();
    Set<TreeObject> ordered =
        changed.stream().filter(this::tracksAttributeOrder).collect(Collectors.toSet());
    for (TreeObject node : changed) {
      if (node.address() == Block.UNDEFINED) {
        node.moveTo(space.append(stub(0, 0, false)));
      }
    }
    for (TreeObject node : changed) {
      List<HeaderMessage> all = new ArrayList<>(node.header().messages());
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
            node == reportHolder ? Optional.of(report) : Optional.empty());
      }
      if (node.linkCount() > 1) {
        all.add(
            messages.of(
                MessageType.REFERENCE_COUNT, new StructureEncoder().u8(0).u32(node.linkCount())));
      }
      header(node.address(), all, ordered.contains(node));
    }
    superblock(tree.root().address(), extension());
  }

  private boolean tracksAttributeOrder(TreeObject node) {
    ByteBuffer prefix = input.read(file.superblock().base() + Math.max(0, node.address()), 6);
    // One byte of the signature may be hit.
    return node.address() != Block.UNDEFINED
        && prefix.limit() == 6
        && (prefix.get(0) == 'O' || prefix.get(1) == 'H')
        && (prefix.get(5) & 0x04) != 0;
  }

  private void relink(TreeObject group, List<HeaderMessage> all) {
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
    all.add(messages.of(MessageType.GROUP_INFO, new StructureEncoder().u16(0)));
    for (int i = 0; i < links.size(); i++) {
      all.add(messages.link(links.get(i), order(ordered, i)));
    }
  }

  private void listAttributes(
      TreeObject node, List<HeaderMessage> all, boolean ordered, Optional<String> report) {
    all.removeIf(m -> m.type() == MessageType.ATTRIBUTE || m.type() == MessageType.ATTRIBUTE_INFO);
    int next = 0;
    for (Attribute attribute : node.attributes()) {
      all.add(
          HeaderMessage.of(
              file,
              MessageType.ATTRIBUTE,
              attribute.order(),
              new StructureEncoder().bytes(attribute.encoded()).array()));
      next = Math.max(next, attribute.order() + 1);
    }
    if (report.isPresent()) {
      List<String> taken = node.attributes().stream().map(a -> a.name().bytes()).toList();
      all.add(text(SalvageReportJson.attributeName(taken), next++, report.get()));
    }
    all.add(messages.compact(MessageType.ATTRIBUTE_INFO, order(ordered, next)));
  }

  /**
   * A text attribute. It has a fixed length, which classic netCDF can read, unless it is too long
   * for a header.
   */
  private HeaderMessage text(String name, int order, String ascii) {
    if (ascii.length() < MessageEncoder.MAX_BYTES - 256) {
      return messages.attribute(
          name,
          order,
          new StructureEncoder().u32(0x0113).u32(ascii.length()),
          new StructureEncoder().text(ascii));
    }
    int header = (8 + file.lengthSize() + 7) & ~7;
    int size = 2 * header + ((Math.max(ascii.length(), MIN_COLLECTION_BYTES) + 7) & ~7);
    StructureEncoder collection =
        new StructureEncoder().text("GCOL").u32(1).number(size, file.lengthSize()).padTo(header);
    collection.u16(1).u16(0).u32(0).number(ascii.length(), file.lengthSize()).padTo(2L * header);
    long address = space.append(collection.text(ascii).padTo(size));
    StructureEncoder type =
        new StructureEncoder()
            .u32(0x0119)
            .u32(8L + file.offsetSize())
            .bytes(MessageEncoder.number('u', 1, false));
    return messages.attribute(
        name,
        order,
        type,
        new StructureEncoder().u32(ascii.length()).number(address, file.offsetSize()).u32(1));
  }

  private static OptionalLong order(boolean tracked, long place) {
    return tracked ? OptionalLong.of(place) : OptionalLong.empty();
  }

  private void header(long address, List<HeaderMessage> all, boolean ordered) {
    StructureEncoder block = new StructureEncoder().text("OCHK");
    all.forEach(message -> encode(block, message, ordered));
    block.checksum();
    space.write(address, stub(space.append(block), block.size(), ordered));
  }

  /** HDF5 leaves room in every header for a continuation message, and this needs no more. */
  private StructureEncoder stub(long block, long size, boolean ordered) {
    StructureEncoder where =
        new StructureEncoder().number(block, file.offsetSize()).number(size, file.lengthSize());
    StructureEncoder body =
        encode(new StructureEncoder(), messages.of(MessageType.CONTINUATION, where), ordered);
    StructureEncoder prefix =
        new StructureEncoder()
            .text("OHDR")
            .u8(2)
            .u8(ordered ? ATTRIBUTE_ORDER_TRACKED_AND_INDEXED : 0);
    return prefix.u8(body.size()).bytes(body.buffer()).checksum();
  }

  private static StructureEncoder encode(
      StructureEncoder out, HeaderMessage message, boolean ordered) {
    out.u8(message.type().code()).u16(message.bytes().remaining()).u8(message.flags());
    return out.number(message.order(), ordered ? 2 : 0).bytes(message.bytes());
  }

  /** Drops the record of free space, which may hold recovered chunks. */
  private long extension() {
    long address = file.superblock().extension();
    try {
      List<HeaderMessage> kept =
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
    StructureEncoder out = new StructureEncoder().text(Superblock.SIGNATURE).u8(old.version());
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
