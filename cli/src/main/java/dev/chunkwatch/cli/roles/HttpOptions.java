package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.terminal.Refusal;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a role listens for HTTP. */
public final class HttpOptions {
  private static final String LOOPBACK = "127.0.0.1";

  @Option(
      names = "--http-host",
      paramLabel = "ADDRESS",
      description = "The address to listen on. Default: loopback.")
  private @Nullable String host;

  @Option(
      names = "--http-port",
      paramLabel = "N",
      description = "The port for /healthz, /readyz and /metrics; 0 picks a free one.")
  private @Nullable Integer port;

  boolean isGiven() {
    return port != null || host != null;
  }

  public InetSocketAddress address() {
    try {
      InetSocketAddress address = new InetSocketAddress(host(), port == null ? 0 : port);
      if (address.isUnresolved()) {
        throw new Refusal("--http-host: there is no host '" + host + "'");
      }
      return address;
    } catch (IllegalArgumentException e) {
      throw new Refusal("--http-port: a port is a number from 0 to 65535", e);
    }
  }

  /** The address for a browser, given the port that the server is bound to. */
  public String url(int actualPort) {
    return "http://%s:%d".formatted(host().contains(":") ? "[" + host() + "]" : host(), actualPort);
  }

  /** Explains a failure to listen. */
  public Refusal taken(Exception why) {
    return new Refusal(
        "cannot listen on %s (%s); give --http-host or --http-port another"
            .formatted(url(address().getPort()), why.getMessage()),
        why);
  }

  /** Serves the health checks and metrics, and returns the address. */
  String serve(ProcessHealth health, ShutdownScope scope) {
    try {
      return url(scope.own(new HealthServer(address(), health)).port());
    } catch (IOException e) {
      throw taken(e);
    }
  }

  private String host() {
    return host == null ? LOOPBACK : host;
  }
}
