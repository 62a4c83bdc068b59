package dev.chunkwatch.formats.salvage.hdf5.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.codec.Lookup3;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Builds the bytes of an HDF5 structure, whose numbers are little-endian. */
public final class StructureEncoder {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  public StructureEncoder number(long value, int width) {
    for (int i = 0; i < width; i++) {
      bytes.write((int) (value >> (8 * i)));
    }
    return this;
  }

  public StructureEncoder u8(long value) {
    return number(value, 1);
  }

  public StructureEncoder u16(long value) {
    return number(value, 2);
  }

  public StructureEncoder u32(long value) {
    return number(value, 4);
  }

  /** One byte for each character. */
  public StructureEncoder text(String text) {
    bytes.writeBytes(text.getBytes(ISO_8859_1));
    return this;
  }

  public StructureEncoder bytes(ByteBuffer more) {
    byte[] copy = new byte[more.remaining()];
    more.slice().get(copy);
    bytes.writeBytes(copy);
    return this;
  }

  public StructureEncoder padTo(long size) {
    bytes.writeBytes(new byte[(int) (size - size())]);
    return this;
  }

  public StructureEncoder checksum() {
    return u32(Lookup3.hash(array(), 0, size()));
  }

  public int size() {
    return bytes.size();
  }

  public byte[] array() {
    return bytes.toByteArray();
  }

  public ByteBuffer buffer() {
    return ByteBuffer.wrap(array());
  }
}
