package dev.chunkwatch.formats.hdf5.structure;

import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** The types of object header messages (IV.A.2). */
public enum MessageType {
  NIL(0x00),
  DATASPACE(0x01),
  LINK_INFO(0x02),
  DATATYPE(0x03),
  OLD_FILL_VALUE(0x04),
  FILL_VALUE(0x05),
  LINK(0x06),
  EXTERNAL_FILES(0x07),
  LAYOUT(0x08),
  GROUP_INFO(0x0a),
  FILTER_PIPELINE(0x0b),
  ATTRIBUTE(0x0c),
  COMMENT(0x0d),
  OLD_MODIFICATION_TIME(0x0e),
  SHARED_MESSAGE_TABLE(0x0f),
  CONTINUATION(0x10),
  SYMBOL_TABLE(0x11),
  MODIFICATION_TIME(0x12),
  BTREE_RANKS(0x13),
  DRIVER_INFO(0x14),
  ATTRIBUTE_INFO(0x15),
  REFERENCE_COUNT(0x16),
  FILE_SPACE_INFO(0x17),
  CACHE_IMAGE(0x18),
  UNKNOWN(-1);

  private static final Map<Integer, MessageType> BY_CODE =
      Arrays.stream(values()).collect(Collectors.toMap(type -> type.code, type -> type));

  final int code;
  final String label = name().toLowerCase(Locale.ROOT).replace('_', ' ') + " message in the block";

  MessageType(int code) {
    this.code = code;
  }

  public int code() {
    return code;
  }

  static MessageType of(int code) {
    return BY_CODE.getOrDefault(code, UNKNOWN);
  }

  boolean shareable() {
    return switch (this) {
      case DATASPACE, DATATYPE, OLD_FILL_VALUE, FILL_VALUE, FILTER_PIPELINE, ATTRIBUTE -> true;
      default -> false;
    };
  }
}
