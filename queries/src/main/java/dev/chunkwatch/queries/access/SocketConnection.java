package dev.chunkwatch.queries.access;

import dev.chunkwatch.schemas.MonotonicClock;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** A connection to a Unix socket whose reads and writes time out, in case its peer is frozen. */
public final class SocketConnection implements Closeable {
  public final DataInputStream in = new DataInputStream(new BufferedInputStream(new SocketInput()));
  public final DataOutputStream out =
      new DataOutputStream(new BufferedOutputStream(new SocketOutput()));
  public final SocketChannel channel;
  private final Duration timeout;
  private Instant readingDeadline = Instant.MAX;

  /** Connects to a server. */
  public SocketConnection(Path socket, Duration timeout) throws IOException {
    this(SocketChannel.open(StandardProtocolFamily.UNIX), timeout);
    try {
      if (!channel.connect(UnixDomainSocketAddress.of(socket))) {
        throw new IOException(socket + " is busy");
      }
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** Takes over a channel. */
  public SocketConnection(SocketChannel channel, Duration timeout) throws IOException {
    this.channel = channel;
    this.timeout = timeout;
    channel.configureBlocking(false);
  }

  /** Gives all further reads one time-out together, against a peer that sends a byte at a time. */
  public void limitReading() {
    readingDeadline = MonotonicClock.after(timeout);
  }

  /** Sends one byte, past the buffer of {@link #out}, if that takes no waiting. */
  public void offer(int one) {
    try {
      channel.write(ByteBuffer.wrap(new byte[] {(byte) one}));
    } catch (IOException e) {
      // The next write fails too.
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      // Nothing more was to be sent or read.
    }
  }

  private void await(int operation) throws IOException {
    try (Selector selector = Selector.open()) {
      channel.register(selector, operation);
      if (selector.select(timeout.toMillis()) == 0) {
        throw new SocketTimeoutException();
      }
    }
  }

  private final class SocketInput extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count;
      while ((count = channel.read(ByteBuffer.wrap(bytes, offset, length))) == 0 && length > 0) {
        if (MonotonicClock.hasPassed(readingDeadline)) {
          throw new SocketTimeoutException();
        }
        await(SelectionKey.OP_READ);
      }
      return count;
    }
  }

  private final class SocketOutput extends OutputStream {
    @Override
    public void write(int one) throws IOException {
      write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      ByteBuffer left = ByteBuffer.wrap(bytes, offset, length);
      while (left.hasRemaining()) {
        if (channel.write(left) == 0) {
          await(SelectionKey.OP_WRITE);
        }
      }
    }
  }
}
