package dev.chunkwatch.formats.salvage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.hdf5.structure.Lookup3;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Builds the bytes of an HDF5 structure, whose numbers are little-endian. */
final class Encoder {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Encoder number(long value, int width) {
    for (int i = 0; i < width; i++) {
      bytes.write((int) (value >> (8 * i)));
    }
    return this;
  }

  Encoder u8(long value) {
    return number(value, 1);
  }

  Encoder u16(long value) {
    return number(value, 2);
  }

  Encoder u32(long value) {
    return number(value, 4);
  }

  /** One byte for each character. */
  Encoder text(String text) {
    bytes.writeBytes(text.getBytes(ISO_8859_1));
    return this;
  }

  Encoder bytes(ByteBuffer more) {
    byte[] copy = new byte[more.remaining()];
    more.slice().get(copy);
    bytes.writeBytes(copy);
    return this;
  }

  Encoder padTo(long size) {
    bytes.writeBytes(new byte[(int) (size - size())]);
    return this;
  }

  Encoder checksum() {
    return u32(Lookup3.hash(array(), 0, size()));
  }

  int size() {
    return bytes.size();
  }

  byte[] array() {
    return bytes.toByteArray();
  }

  ByteBuffer buffer() {
    return ByteBuffer.wrap(array());
  }
}
