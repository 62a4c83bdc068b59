package dev.chunkwatch.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A web server on loopback that keeps what is posted to it, and answers as a test says. */
public final class Receiver implements AutoCloseable {
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final HttpServer server;
  private volatile Function<String, Answer> answers = body -> Answer.OK;

  /** A request, with the status that it got. */
  public record Request(Instant time, String target, Headers headers, String body, int status) {}

  /** The response to a request. */
  public record Answer(int status, String body, Map<String, String> headers) {
    public static final Answer OK = new Answer(200, "ok");

    /** Keeps the connection open and says nothing. */
    public static final Answer SILENCE = new Answer(0, "");

    /** Sends a success's headers, and never its body. */
    public static final Answer UNFINISHED = new Answer(-200, "");

    public Answer(int status, String body) {
      this(status, body, Map.of());
    }
  }

  public Receiver() {
    // Otherwise each answer waits 40 ms for an acknowledgement of its headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::handle);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** From now on, answers each request by its body. */
  public void answer(Function<String, Answer> byBody) {
    answers = byBody;
  }

  public List<Request> requests() {
    return List.copyOf(requests);
  }

  /** The bodies of the requests that it answered with a success. */
  public List<String> accepted() {
    return requests.stream().filter(one -> one.status() == 200).map(Request::body).toList();
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handle(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    Answer answer = answers.apply(body);
    String target = exchange.getRequestURI().toString();
    requests.add(
        new Request(Instant.now(), target, exchange.getRequestHeaders(), body, answer.status()));
    if (answer.equals(Answer.UNFINISHED)) {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().flush();
    } else if (!answer.equals(Answer.SILENCE)) {
      try (exchange) {
        answer.headers().forEach(exchange.getResponseHeaders()::add);
        exchange.sendResponseHeaders(answer.status(), 0);
        exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
      }
    }
  }
}
