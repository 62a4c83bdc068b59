package dev.chunkwatch.console;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.chunkwatch.console.timeline.TimelineLoader;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.listing.LiveSite;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The web console. It answers from the start, and has something to show once its site has started.
 */
public final class Console implements AutoCloseable {
  private static final int MAX_BODY_BYTES = 64 << 10;

  /** A path of 4,096 bytes is three times as long in a link, and a Referer repeats the link. */
  private static final int MAX_HEADER_BYTES = 32 << 10;

  private final TimelineLoader timelines;
  private final Javalin server;

  /**
   * How the process that it runs in is doing.
   *
   * @param metrics in Prometheus's text format
   */
  public record HostProcess(BooleanSupplier ready, Supplier<String> metrics) {}

  /** Starts to listen. */
  public Console(
      KafkaCluster kafka,
      LiveSite site,
      InetSocketAddress address,
      Credentials credentials,
      HostProcess host)
      throws IOException {
    timelines = new TimelineLoader(kafka);
    RequestLimit limit = new RequestLimit();
    Routes routes = new Routes(site, timelines);
    server =
        Javalin.create(
            config -> {
              configure(config);
              config.routes.before(new TokenCheck(credentials)::admit);
              config.routes.before(limit::enter);
              // Unlike an after-handler, this runs once a slow client has taken the whole answer.
              config.requestLogger.http((request, millis) -> limit.leave(request));
              addHealthRoutes(config, host);
              routes.addTo(config.routes);
            });
    try {
      server.start(address.getAddress().getHostAddress(), address.getPort());
    } catch (JavalinException e) {
      throw new IOException(ClassUtil.getRootCause(e).getMessage(), e);
    }
  }

  public int port() {
    return server.port();
  }

  @Override
  public void close() {
    server.stop();
    timelines.close();
  }

  private static void configure(JavalinConfig config) {
    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.http.maxRequestSize = MAX_BODY_BYTES;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.jetty.modifyHttpConfiguration(
        http -> {
          http.setRequestHeaderSize(MAX_HEADER_BYTES);
          http.setResponseHeaderSize(MAX_HEADER_BYTES);
        });
  }

  private static void addHealthRoutes(JavalinConfig config, HostProcess host) {
    config.routes.get("/healthz", request -> request.result("ok\n"));
    config.routes.get(
        "/readyz",
        request -> {
          boolean ready = host.ready().getAsBoolean();
          request.status(ready ? 200 : 503).result(ready ? "ok\n" : "not ready\n");
        });
    config.routes.get(
        "/metrics",
        request -> {
          Routes.requireOperator(TokenCheck.viewer(request).orElseThrow());
          request
              .contentType("text/plain; version=0.0.4; charset=utf-8")
              .result(host.metrics().get());
        });
  }
}
