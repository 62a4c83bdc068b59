package dev.chunkwatch.cli.roles;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Answers {@code /healthz} while the process lives, {@code /readyz} while it works, and {@code
 * /metrics}, which names no job, user or path.
 */
public final class HealthServer implements AutoCloseable {
  private final HttpServer server;

  /** A client that sends half a request must not hold up the others. */
  private final ExecutorService threads = Executors.newCachedThreadPool();

  public HealthServer(InetSocketAddress address, ProcessHealth health) throws IOException {
    Supplier<String> metrics = health.metrics();
    server = HttpServer.create(address, 0);
    server.createContext("/healthz", exchange -> answer(exchange, 200, "ok\n"));
    server.createContext("/metrics", exchange -> answer(exchange, 200, metrics.get()));
    server.createContext(
        "/readyz",
        exchange -> {
          boolean ready = health.isReady();
          answer(exchange, ready ? 200 : 503, ready ? "ok\n" : "not ready\n");
        });
    server.setExecutor(threads);
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private static void answer(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
