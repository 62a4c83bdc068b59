package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The messages that make up a group, dataset or named datatype (IV.A.1). */
public record ObjectHeader(long address, List<HeaderMessage> messages) {
  private static final String WHAT = "object header";
  private static final int TRACKS_ORDER = 0x04;
  private static final int HAS_THRESHOLDS = 0x10;
  private static final int HAS_TIMES = 0x20;
  private static final int MAX_MESSAGES = 1 << 18;

  /** Reads a header. A continuation block that is lost goes to {@code lost}; the rest is kept. */
  public static ObjectHeader read(Hdf5File file, long address, Consumer<Defect> lost)
      throws Defect {
    Block prefix = file.peek(address, 6, WHAT);
    boolean old = !prefix.startsWith("OHDR");
    int flags = old ? 0 : prefix.skip(5).u8();
    List<HeaderMessage> messages = new ArrayList<>();
    Block first = old ? firstOldBlock(file, address) : firstBlock(file, address, flags);
    long bytes = first.remaining();
    MessageCount count = new MessageCount();
    parse(first, old, flags, messages, count);

    Set<Long> seen = new HashSet<>(Set.of(address));
    for (int i = 0; i < messages.size(); i++) {
      if (messages.get(i).type() != MessageType.CONTINUATION) {
        continue;
      }
      if (bytes > Hdf5File.MAX_STRUCTURE_BYTES) {
        throw Defect.unverified(FindingKind.LIMIT, "an object header is larger than 32 MiB");
      }
      try {
        Block in = messages.get(i).body(file);
        long next = in.address();
        long length = in.length();
        in.require(seen.add(next), "leads in a loop");
        in.require(length > 0, "leads to an empty block");
        String what = "object header continuation";
        Block block =
            old ? file.read(next, length, what) : file.readChecked(next, length, "OCHK", what);
        bytes += length;
        parse(block, old, flags, messages, count);
      } catch (Defect e) {
        lost.accept(e);
      }
    }
    if (old && count.showsZeroing(prefix.skip(2).u16())) {
      lost.accept(prefix.bad("has zeros where it counts messages"));
    }
    return new ObjectHeader(address, messages);
  }

  /** Reads a header that is of no use unless it is whole. */
  public static ObjectHeader read(Hdf5File file, long address) throws Defect {
    List<Defect> lost = new ArrayList<>();
    ObjectHeader header = read(file, address, lost::add);
    if (!lost.isEmpty()) {
      throw lost.get(0);
    }
    return header;
  }

  public boolean isGroup() {
    return has(MessageType.SYMBOL_TABLE) || has(MessageType.LINK_INFO);
  }

  public boolean isDataset() {
    return has(MessageType.LAYOUT) || has(MessageType.DATASPACE);
  }

  public boolean has(MessageType type) {
    return find(type).isPresent();
  }

  /** The bytes of a message, wherever they are kept. */
  public ByteBuffer encoded(Hdf5File file, MessageType type) throws Defect {
    return body(file, type).rest();
  }

  Optional<HeaderMessage> find(MessageType type) {
    for (HeaderMessage message : messages) {
      if (message.type() == type) {
        return Optional.of(message);
      }
    }
    return Optional.empty();
  }

  public List<HeaderMessage> all(MessageType type) {
    return messages.stream().filter(message -> message.type() == type).toList();
  }

  /** The body of a message that the object cannot do without. */
  public Block body(Hdf5File file, MessageType type) throws Defect {
    Optional<HeaderMessage> message = find(type);
    if (message.isEmpty()) {
      String name = type.name().toLowerCase(Locale.ROOT).replace('_', ' ');
      throw file.block(new byte[0], address, WHAT).bad("lacks its " + name + " message");
    }
    return message.get().body(file);
  }

  private static Block firstOldBlock(Hdf5File file, long address) throws Defect {
    Block prefix = file.peek(address, 16, WHAT);
    prefix.require(!prefix.isBlank(), "is all zeros");
    prefix.version(1, 1);
    prefix.require(prefix.skip(1).u16() > 0, "counts no messages");
    return file.read(address, 16 + prefix.skip(4).u32(), WHAT).skip(16);
  }

  private static Block firstBlock(Hdf5File file, long address, int flags) throws Defect {
    int optional = ((flags & HAS_TIMES) != 0 ? 16 : 0) + ((flags & HAS_THRESHOLDS) != 0 ? 4 : 0);
    int width = 1 << (flags & 0x03);
    long size = file.peek(address + 6 + optional, width, WHAT).unsigned(width);
    Block in = file.readChecked(address, size + 10 + optional + width, "OHDR", WHAT);
    in.version(2, 2);
    in.flags(0x3f);
    return in.skip((long) optional + width);
  }

  private static void parse(
      Block in, boolean old, int headerFlags, List<HeaderMessage> into, MessageCount count)
      throws Defect {
    int padding = old ? 3 : (headerFlags & TRACKS_ORDER) != 0 ? 2 : 0;
    // Only new headers may end in a gap too small for a message.
    while (in.remaining() >= (old ? 1 : 4 + padding)) {
      MessageType type = MessageType.of(old ? in.u16() : in.u8());
      int size = in.u16();
      int flags = in.u8();
      in.require(!old || size % 8 == 0, "holds a message that is not aligned");
      int order = (int) in.unsigned(padding);
      HeaderMessage message =
          new HeaderMessage(type, flags, old ? 0 : order, in.take(size, type.label));
      message.validate();
      count.add(type == MessageType.NIL && size == 0);
      if (into.size() == MAX_MESSAGES) {
        throw Defect.unverified(FindingKind.LIMIT, "an object header holds over 262,144 messages");
      }
      if (type != MessageType.NIL) {
        into.add(message);
      }
    }
  }

  /**
   * Zeros in an old header read as empty messages, and HDF5 passes over them. Only the header's
   * count shows that they were something else.
   */
  private static final class MessageCount {
    private int empty;
    private int others;
    private boolean lastWasEmpty;
    private boolean hasRun;

    void add(boolean isEmpty) {
      if (isEmpty) {
        empty++;
      } else {
        others++;
      }
      hasRun |= isEmpty && lastWasEmpty;
      lastWasEmpty = isEmpty;
    }

    /** Some old libraries miscounted, so a count that is merely wrong proves nothing. */
    boolean showsZeroing(int counted) {
      return hasRun && counted > others && counted != others + empty;
    }
  }
}
