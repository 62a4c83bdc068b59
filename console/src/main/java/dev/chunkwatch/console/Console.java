package dev.chunkwatch.console;

import dev.chunkwatch.console.timeline.TimelineLoader;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.SiteListing;
import dev.chunkwatch.schemas.Role;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The web console. It answers from the start, and has something to show once it follows Kafka. */
public final class Console implements Role {
  /** In {@code up} it shares the heap with a broker, a monitor and a revalidator. */
  private static final int HEAP_SHARE = 5;

  private static final int LARGEST_BODY = 64 << 10;

  /** A path of 4,096 bytes is three times as long in a link, and a Referer repeats the link. */
  private static final int LARGEST_HEAD = 32 << 10;

  private final SiteListing board = new SiteListing(Runtime.getRuntime().maxMemory() / HEAP_SHARE);
  private final Feed feed;
  private final TimelineLoader archive;
  private final Javalin server;

  /**
   * How the process that it runs in is doing.
   *
   * @param metrics in Prometheus's text format
   */
  public record Host(BooleanSupplier ready, Supplier<String> metrics) {}

  /** Starts to listen. */
  public Console(KafkaCluster kafka, InetSocketAddress address, String token, Host host)
      throws IOException {
    feed = new Feed(kafka, board);
    archive = new TimelineLoader(kafka);
    Routes routes = new Routes(board, feed, archive, new Actions(kafka));
    server =
        Javalin.create(
            config -> {
              configure(config);
              config.routes.before(new TokenCheck(token)::admit);
              addVitals(config, host);
              routes.addTo(config.routes);
            });
    try {
      server.start(address.getAddress().getHostAddress(), address.getPort());
    } catch (JavalinException e) {
      throw new IOException(Feed.describe(kafka, e), e);
    }
  }

  public int port() {
    return server.port();
  }

  /** Starts to read the topics, and goes on through any outage. */
  public Console follow() {
    feed.start();
    return this;
  }

  @Override
  public boolean isReady() {
    return feed.freshness().state() == Freshness.State.LIVE;
  }

  @Override
  public void close() {
    server.stop();
    archive.close();
    feed.close();
  }

  private static void configure(JavalinConfig config) {
    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.http.maxRequestSize = LARGEST_BODY;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.jetty.modifyHttpConfiguration(
        http -> {
          http.setRequestHeaderSize(LARGEST_HEAD);
          http.setResponseHeaderSize(LARGEST_HEAD);
        });
  }

  private static void addVitals(JavalinConfig config, Host host) {
    config.routes.get("/healthz", request -> request.result("ok\n"));
    config.routes.get(
        "/readyz",
        request -> {
          boolean ready = host.ready().getAsBoolean();
          request.status(ready ? 200 : 503).result(ready ? "ok\n" : "not ready\n");
        });
    config.routes.get(
        "/metrics",
        request ->
            request
                .contentType("text/plain; version=0.0.4; charset=utf-8")
                .result(host.metrics().get()));
  }
}
