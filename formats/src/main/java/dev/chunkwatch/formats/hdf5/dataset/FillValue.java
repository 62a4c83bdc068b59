package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import java.nio.ByteBuffer;

/**
 * When a dataset's space is allocated, and what it is filled with (IV.A.2.e and f).
 *
 * @param allocatedEarly whether all of it is allocated when the dataset is created
 * @param value the stored value; empty for the default
 */
public record FillValue(boolean allocatedEarly, ByteBuffer value) {
  private static final int EARLY = 1;
  private static final int UNDEFINED = 0x10;
  private static final int DEFINED = 0x20;

  static FillValue of(Hdf5File file, ObjectHeader header) throws Defect {
    if (!header.has(MessageType.FILL_VALUE)) {
      return header.has(MessageType.OLD_FILL_VALUE)
          ? new FillValue(false, value(header.body(file, MessageType.OLD_FILL_VALUE)))
          : new FillValue(false, ByteBuffer.allocate(0));
    }
    Block in = header.body(file, MessageType.FILL_VALUE);
    int allocation;
    boolean defined;
    if (in.version(1, 3) < 3) {
      allocation = in.u8();
      in.require(allocation <= 3 && in.u8() <= 2, "has an unknown time to allocate or fill");
      defined = in.u8() != 0;
    } else {
      int flags = in.flags(0x3f);
      allocation = flags & 0x03;
      defined = (flags & DEFINED) != 0;
      in.require(!defined || (flags & UNDEFINED) == 0, "has flags that contradict each other");
    }
    return new FillValue(allocation == EARLY, defined ? value(in) : ByteBuffer.allocate(0));
  }

  private static ByteBuffer value(Block in) throws Defect {
    // Old libraries stored -1 as the size of an undefined value.
    return in.take(Math.max(0, in.unsignedOrUndefined(4))).rest();
  }
}
