package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds messages that are kept in another object's header or in the file's own heaps (III.I). */
public final class SharedMessages {
  private static final int IN_HEAP = 1;
  private static final int HEAP_ID_SIZE = 8;
  private static final int REMEMBERED = 128;

  private final Map<MessageType, FractalHeap> heaps = new HashMap<>();
  private final Map<Key, Block> recent = new HashMap<>();

  private @Nullable Hdf5File unobserved;

  private record Key(long header, MessageType type) {}

  void adopt(SharedMessages other) {
    heaps.putAll(other.heaps);
  }

  /** Reads the table that a superblock extension names, with its heaps and indexes. */
  void readTable(Hdf5File file, Block message, Consumer<Defect> lost) throws Defect {
    message.version(0, 0);
    long address = message.address();
    int count = message.u8();
    long size = 8 + count * (14 + 2L * file.offsetSize());
    Block table = file.readChecked(address, size, "SMTB", "shared message table");
    for (int i = 0; i < count; i++) {
      table.version(0, 0);
      boolean isList = table.u8() == 0;
      int types = table.u16();
      int messages = table.skip(8).u16();
      long index = table.address();
      long heapAddress = table.address();
      if (heapAddress == Block.UNDEFINED) {
        continue;
      }
      FractalHeap heap = FractalHeap.read(file, heapAddress, lost);
      for (MessageType type : MessageType.values()) {
        int code = type == MessageType.OLD_FILL_VALUE ? MessageType.FILL_VALUE.code : type.code;
        if (type.shareable() && (types & (1 << code)) != 0) {
          heaps.put(type, heap);
        }
      }
      if (isList) {
        long entry = 5L + Math.max(4 + HEAP_ID_SIZE, 4 + file.offsetSize());
        file.readChecked(index, 8 + messages * entry, "SMLI", "shared message list");
      } else {
        BTree2.read(file, index, BTree2.SHARED_MESSAGES).forEach(record -> {}, lost);
      }
    }
  }

  /** Follows the pointer that stands in for a shared message (IV.A.2). */
  public Block resolve(Hdf5File file, MessageType type, Block pointer) throws Defect {
    return resolve(file, type, pointer, true);
  }

  private Block resolve(Hdf5File file, MessageType type, Block pointer, boolean firstHop)
      throws Defect {
    int version = pointer.version(1, 3);
    int place = pointer.u8();
    if (version > 1 && place == IN_HEAP) {
      return fromHeap(type, pointer.take(HEAP_ID_SIZE));
    }
    pointer.require(firstHop, "points to another pointer");
    Key key = new Key(pointer.skip(version == 1 ? 6 + file.lengthSize() : 0).address(), type);
    Block body = recent.get(key);
    if (body == null) {
      HeaderMessage message =
          ObjectHeader.read(quiet(file), key.header())
              .find(type)
              .orElseThrow(() -> pointer.bad("points to an object that lacks it"));
      Block stored = message.stored().rewound();
      body = message.has(HeaderMessage.SHARED) ? resolve(file, type, stored, false) : stored;
      if (recent.size() == REMEMBERED) {
        recent.clear();
      }
      // A copy, so that the rest of that header can go.
      byte[] bytes = new byte[body.remaining()];
      body.rest().get(bytes);
      body = file.block(bytes, key.header(), type.label);
      recent.put(key, body);
    }
    return body.rewound();
  }

  /** The walk meets that header in its own right, so this reading of it is not observed. */
  private Hdf5File quiet(Hdf5File file) {
    if (unobserved == null) {
      unobserved = file.unobserved();
    }
    return unobserved;
  }

  public Block fromHeap(MessageType type, Block id) throws Defect {
    FractalHeap heap = heaps.get(type);
    if (heap == null) {
      throw id.bad("points to a heap of shared messages that is missing");
    }
    return heap.object(id);
  }
}
