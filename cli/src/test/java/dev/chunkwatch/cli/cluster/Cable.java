package dev.chunkwatch.cli.cluster;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback port that leads to another, until it is cut: then bytes vanish, as on a dead link. */
final class Cable implements AutoCloseable {
  private final ServerSocket entrance =
      new ServerSocket(Deployment.freePort(), 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private volatile boolean cut;

  Cable(int exit) throws IOException {
    threads.execute(
        () -> {
          while (!entrance.isClosed()) {
            connect(exit);
          }
        });
  }

  int port() {
    return entrance.getLocalPort();
  }

  void cut() {
    cut = true;
  }

  /** Connections that have lost bytes cannot go on. */
  void mend() {
    sockets.forEach(this::drop);
    cut = false;
  }

  @Override
  public void close() throws IOException {
    entrance.close();
    mend();
    threads.shutdown();
  }

  private void connect(int exit) {
    Socket near = null;
    try {
      near = entrance.accept();
      Socket[] ends = {near, new Socket(InetAddress.getLoopbackAddress(), exit)};
      threads.execute(() -> carry(ends[0], ends[1]));
      threads.execute(() -> carry(ends[1], ends[0]));
    } catch (IOException e) {
      if (near != null) {
        drop(near);
      }
    }
  }

  private void carry(Socket from, Socket to) {
    sockets.add(from);
    try {
      to.setTcpNoDelay(true);
      byte[] bytes = new byte[1 << 16];
      for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
        if (!cut) {
          to.getOutputStream().write(bytes, 0, count);
        }
      }
    } catch (IOException e) {
      // One end has gone, and the other follows.
    }
    drop(from);
    drop(to);
  }

  private void drop(Socket socket) {
    sockets.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      // It is gone either way.
    }
  }
}
