package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The result of an HDF5 salvage: the old bytes at their old addresses, and new ones after them. */
public final class AddressSpace {
  private final @Nullable SalvageOutput output;
  private final long base;
  private final int offsetSize;
  private final SalvageInput input;
  private final ByteAccount account;
  private long end;
  private long copied;

  /** Without an output, nothing is written. */
  public AddressSpace(
      @Nullable SalvageOutput output,
      Superblock superblock,
      SalvageInput input,
      ByteAccount account) {
    this.input = input;
    this.account = account;
    this.output = output;
    this.base = superblock.base();
    this.offsetSize = superblock.offsetSize();
    this.end = Math.max(input.size(), base + superblock.size());
  }

  long allocate(long size) {
    long address = (end - base + 7) & ~7L;
    end = base + address + size;
    if (offsetSize < 8 && end >> (8 * offsetSize) != 0) {
      throw new UncheckedIOException(
          new IOException(
              "the file's addresses of " + offsetSize + " bytes leave no room for new metadata"));
    }
    return address;
  }

  void write(long address, StructureEncoder bytes) {
    if (output != null) {
      output.write(base + address, bytes.buffer());
    }
  }

  long append(StructureEncoder bytes) {
    long address = allocate(bytes.size());
    write(address, bytes);
    return address;
  }

  /**
   * The address in the result of data at an offset of the file. Bytes that something else has too
   * are copied, so that a change to one object never shows in another.
   */
  long keep(long offset, long size) {
    if (account.isTaken(offset, size) && copied + size <= input.size()) {
      copied += size;
      return pad(input, offset, size, size, ByteBuffer.allocate(0));
    }
    account.use(offset, size);
    return offset - base;
  }

  /** New room for data, of which only the first {@code present} bytes are left. */
  long pad(SalvageInput input, long offset, long present, long size, ByteBuffer fill) {
    long address = allocate(size);
    account.use(offset, present);
    if (output != null) {
      input.copy(offset, present, output, base + address);
      output.fill(base + address + present, size - present, fill);
    }
    return address;
  }

  long end() {
    return end;
  }
}
