package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/**
 * The encoded pieces of an attribute message (IV.A.2.m).
 *
 * @param head all that comes before the value
 */
public record AttributeParts(ByteBuffer head, ByteBuffer type) {
  /** Empty if the type or the shape is kept elsewhere in the file. */
  public static Optional<AttributeParts> of(Attribute attribute) {
    ByteBuffer in = attribute.encoded().slice().order(ByteOrder.LITTLE_ENDIAN);
    int version = in.get(0);
    if (version > 1 && in.get(1) != 0) {
      return Optional.empty();
    }
    IntUnaryOperator sizeAt =
        at -> version == 1 ? (int) Block.padded(in.getChar(at)) : in.getChar(at);
    int type = (version == 3 ? 9 : 8) + sizeAt.applyAsInt(2);
    int value = type + sizeAt.applyAsInt(4) + sizeAt.applyAsInt(6);
    return Optional.of(new AttributeParts(in.slice(0, value), in.slice(type, in.getChar(4))));
  }

  public boolean isText() {
    int typeClass = type.get(0) & 0x0f;
    return typeClass == 3 || (typeClass == 9 && (type.get(1) & 0x0f) == 1);
  }
}
