package dev.chunkwatch.revalidator.rights;

import com.sun.jna.Native;
import java.nio.charset.StandardCharsets;

/** The few calls of the C library that Java 17 lacks. */
final class Libc {
  /** Opens without reading, so a pipe or a device is not disturbed. */
  static final int O_PATH = 0x200000;

  static final int O_CLOEXEC = 0x80000;
  static final int EOPNOTSUPP = 95;

  static {
    Native.register(Libc.class, "c");
  }

  private Libc() {}

  static byte[] text(Object text) {
    return (text + "\0").getBytes(StandardCharsets.UTF_8);
  }

  static native int open(byte[] path, int flags);

  static native int close(int descriptor);

  static native long listxattr(byte[] path, byte[] names, long size);

  static native long getxattr(byte[] path, byte[] name, byte[] value, long size);
}
