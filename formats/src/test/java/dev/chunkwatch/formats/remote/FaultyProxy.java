package dev.chunkwatch.formats.remote;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Stands before a server on loopback, and spoils the requests that a rule picks. */
final class FaultyProxy implements AutoCloseable {
  enum Fault {
    NONE,
    ERROR,
    THROTTLE,
    DENY,
    HANG_UP,
    CUT,
    IGNORE_RANGE,
    /** Only for unsigned requests, as it changes the query. */
    SMALL_PAGES
  }

  private final ServerSocket listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final int serverPort;
  private final Function<String, Fault> rule;

  /** The rule gets a request's first line and headers. */
  FaultyProxy(int serverPort, Function<String, Fault> rule) throws IOException {
    this.serverPort = serverPort;
    this.rule = rule;
    threads.execute(this::accept);
  }

  String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  List<String> requests() {
    return requests;
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        threads.execute(() -> serve(client));
      }
    } catch (IOException e) {
      // It was closed.
    }
  }

  private void serve(Socket client) {
    try (client) {
      String request =
          new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.UTF_8))
              .lines()
              .takeWhile(line -> !line.isEmpty())
              .filter(line -> !line.startsWith("Connection:"))
              .collect(Collectors.joining("\r\n", "", "\r\nConnection: close\r\n\r\n"));
      requests.add(request);
      client.getOutputStream().write(answer(request));
    } catch (IOException e) {
      // The client did not want the rest.
    }
  }

  private byte[] answer(String request) throws IOException {
    return switch (rule.apply(request)) {
      case NONE -> forward(request);
      case ERROR -> error(500, "InternalError");
      case THROTTLE -> error(503, "SlowDown");
      case DENY -> error(403, "AccessDenied");
      case HANG_UP -> new byte[0];
      case CUT -> {
        byte[] whole = forward(request);
        yield Arrays.copyOf(whole, whole.length - 20);
      }
      case IGNORE_RANGE -> forward(request.replaceFirst("Range: .*\r\n", ""));
      case SMALL_PAGES -> forward(request.replace("list-type=2", "list-type=2&max-keys=3"));
    };
  }

  private byte[] forward(String request) throws IOException {
    try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
      server.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
      return server.getInputStream().readAllBytes();
    }
  }

  private static byte[] error(int status, String code) {
    String body = "<Error><Code>" + code + "</Code></Error>";
    return "HTTP/1.1 %d Failed\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(status, body.length(), body)
        .getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
