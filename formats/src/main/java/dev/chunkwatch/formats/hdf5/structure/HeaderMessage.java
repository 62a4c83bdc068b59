package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.nio.ByteBuffer;

/**
 * One message of an object header, not yet decoded.
 *
 * @param order an attribute's place in the order of creation, where the header tracks that
 */
public record HeaderMessage(MessageType type, int flags, int order, Block stored) {
  public static final int SHARED = 0x02;
  private static final int NEVER_SHARE = 0x04;
  private static final int NO_WRITE_IF_UNKNOWN = 0x08;
  private static final int MARK_IF_UNKNOWN = 0x10;
  static final int WAS_UNKNOWN = 0x20;
  private static final int SHAREABLE = 0x40;

  /** A message that is not in the file yet. */
  public static HeaderMessage of(Hdf5File file, MessageType type, int order, byte[] body) {
    return new HeaderMessage(type, 0, order, file.block(body, 0, type.label));
  }

  /** The bytes in the header, which for a shared message only say where it is kept. */
  public ByteBuffer bytes() {
    return stored.rewound().rest();
  }

  /** The encoded message, fetched from where it is kept if it is shared. */
  public Block body(Hdf5File file) throws Defect {
    return has(SHARED) ? file.shared().resolve(file, type, stored.rewound()) : stored.rewound();
  }

  boolean has(int flag) {
    return (flags & flag) != 0;
  }

  /** Checks the flags, and the small messages that no other parser has a use for. */
  void validate() throws Defect {
    Block in = stored.rewound();
    in.require(
        !(has(SHARED) && has(NEVER_SHARE))
            && !(has(WAS_UNKNOWN) && (has(NO_WRITE_IF_UNKNOWN) || !has(MARK_IF_UNKNOWN)))
            && (!has(SHARED | SHAREABLE) || type.shareable() || type == MessageType.UNKNOWN),
        "has flags that contradict each other");
    switch (type) {
      case MODIFICATION_TIME -> in.take(8).version(1, 1);
      case OLD_MODIFICATION_TIME ->
          in.require(in.name(14).bytes().matches("[0-9]+"), "is not a time");
      case REFERENCE_COUNT -> in.take(5).version(0, 0);
      case GROUP_INFO -> {
        in.version(0, 0);
        in.skip(4L * Integer.bitCount(in.flags(0x03)));
      }
      default -> {}
    }
  }
}
