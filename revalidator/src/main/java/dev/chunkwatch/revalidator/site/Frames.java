package dev.chunkwatch.revalidator.site;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/**
 * The pipes between the agent and a child carry frames: a length, then as many bytes. The agent
 * sends an encoded request in each. The child sends a key and then an encoded envelope, or an empty
 * frame to show that it is alive.
 */
final class Frames {
  private Frames() {}

  static void write(DataOutputStream out, byte[]... frames) throws IOException {
    for (byte[] frame : frames) {
      out.writeInt(frame.length);
      out.write(frame);
    }
    out.flush();
  }

  /** Throws {@link EOFException} at the end of the pipe. */
  static byte[] read(DataInputStream in, int maxBytes) throws IOException {
    int length = in.readInt();
    if (length < 0 || length > maxBytes) {
      throw new IOException("a frame of " + Integer.toUnsignedString(length) + " bytes");
    }
    byte[] frame = new byte[length];
    in.readFully(frame);
    return frame;
  }
}
