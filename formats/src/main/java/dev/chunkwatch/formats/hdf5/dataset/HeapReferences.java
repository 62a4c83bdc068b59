package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks that variable-length values and references find their data. Safe across threads. */
public final class HeapReferences {
  private static final int PIECE = 1 << 20;
  private static final int OBJECT_REFERENCE = 2;
  private static final int MAX_REMEMBERED = 1 << 14;

  private final GlobalHeap heap;
  private final int offsetSize;

  public HeapReferences(Hdf5File file, GlobalHeap heap) {
    this.heap = heap;
    this.offsetSize = file.offsetSize();
  }

  /** Checks the whole elements between the buffer's position and limit. */
  public void check(Datatype type, ByteBuffer elements) throws Defect {
    if (type.usesHeap()) {
      Scan scan = new Scan();
      scan.all(type, elements.slice().order(ByteOrder.LITTLE_ENDIAN));
      if (scan.lostRegion != null) {
        throw scan.lostRegion;
      }
    }
  }

  /** The objects that sequences of references point to, for elements that passed the check. */
  public List<Long> targets(Datatype type, ByteBuffer elements) throws Defect {
    List<Long> addresses = new ArrayList<>();
    ByteBuffer data = elements.slice().order(ByteOrder.LITTLE_ENDIAN);
    boolean suits =
        type.kind() == Datatype.Kind.VARIABLE_LENGTH
            && type.base().kind() == Datatype.Kind.OBJECT_REFERENCE;
    for (int at = 0; suits && at < data.limit(); at += (int) type.size()) {
      GlobalHeap.HeapObject entry = find(data, at + 4);
      if (entry != null && entry.size() > 0) {
        addresses.add(address(heap.read(entry, 0, offsetSize).rest(), 0));
      }
    }
    return addresses;
  }

  /** Up to {@code most} bytes of the first variable-length value, for one that passed the check. */
  public ByteBuffer first(Datatype type, ByteBuffer elements, int most) throws Defect {
    ByteBuffer data = elements.slice().order(ByteOrder.LITTLE_ENDIAN);
    GlobalHeap.HeapObject entry = data.limit() < type.size() ? null : find(data, 4);
    return entry == null || entry.size() == 0
        ? ByteBuffer.allocate(0)
        : heap.read(entry, 0, Math.min(most, entry.size())).rest().slice();
  }

  /** How many bytes of such elements to take at a time. */
  public static long pieceSize(Datatype type) {
    return Math.max(1, PIECE / type.size()) * type.size();
  }

  private final class Scan {
    /** Nested sequences that were walked: shared ones would multiply the work at each level. */
    private final Set<Long> walked = new HashSet<>();

    private @Nullable Defect lostRegion;

    void all(Datatype type, ByteBuffer data) throws Defect {
      for (long at = 0; at + type.size() <= data.limit(); at += type.size()) {
        element(type, data, (int) at);
      }
    }

    private void element(Datatype type, ByteBuffer data, int at) throws Defect {
      if (!type.usesHeap()) {
        return;
      }
      switch (type.kind()) {
        case PLAIN, OBJECT_REFERENCE -> {}
        case COMPOUND -> {
          for (Datatype.Member member : type.members()) {
            element(member.type(), data, at + (int) member.offset());
          }
        }
        case ARRAY -> all(type.base(), data.slice(at, (int) type.size()).order(data.order()));
        case VARIABLE_LENGTH -> sequence(type.base(), data, at);
        case REGION_REFERENCE -> region(data, at);
        case REFERENCE -> {
          // Type and flags come first. Only a plain reference within the file is kept in place.
          boolean inPlace = data.get(at) == OBJECT_REFERENCE && data.get(at + 1) == 0;
          if (data.get(at) != 0 && !inPlace && type.size() >= 10 + offsetSize) {
            find(data, at + 6);
          }
        }
      }
    }

    /** HDF5 stores and reads any bytes as one of these, so a bad one need not be damage. */
    private void region(ByteBuffer data, int at) {
      try {
        find(data, at);
      } catch (Defect e) {
        String detail = "a region reference leads to nothing: " + e.getMessage();
        lostRegion = new Defect(Finding.of(FindingKind.MISSING_REGION, Outcome.INCOMPLETE, detail));
      }
    }

    private void sequence(Datatype base, ByteBuffer data, int at) throws Defect {
      long length = Integer.toUnsignedLong(data.getInt(at));
      GlobalHeap.HeapObject entry = find(data, at + 4);
      if (entry == null) {
        return;
      }
      if (entry.size() != length * base.size()) {
        throw Defect.damaged(
            FindingKind.WRONG_SIZE,
            "a variable-length value differs in size from its global heap object");
      }
      if (base.usesHeap() && !walked.contains(entry.address())) {
        Datatype packed = packed(base);
        long piece = pieceSize(packed);
        long used = length * packed.size();
        for (long from = 0; from < used; from += piece) {
          all(packed, heap.read(entry, from, Math.min(piece, used - from)).rest());
        }
        if (walked.size() == MAX_REMEMBERED) {
          walked.clear();
        }
        walked.add(entry.address());
      }
    }
  }

  /**
   * A sequence of 1.12 references records, and makes room for, the size that they have in memory.
   * They lie at the start of that room in the size that they have in a file, with leftovers after
   * them.
   */
  private Datatype packed(Datatype base) {
    int size = 10 + offsetSize;
    return base.kind() == Datatype.Kind.REFERENCE && size < base.size()
        ? new Datatype(base.kind(), size, List.of(), true)
        : base;
  }

  /** Null for a value that was never set. */
  private GlobalHeap.@Nullable HeapObject find(ByteBuffer data, int at) throws Defect {
    long address = address(data, at);
    long index = Integer.toUnsignedLong(data.getInt(at + offsetSize));
    return address == 0 ? null : heap.find(address, index);
  }

  private long address(ByteBuffer data, int at) {
    long address = 0;
    for (int i = offsetSize - 1; i >= 0; i--) {
      address = (address << 8) | (data.get(at + i) & 0xff);
    }
    return address;
  }
}
