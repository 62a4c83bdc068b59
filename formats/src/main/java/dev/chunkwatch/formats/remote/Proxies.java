package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;

/** Picks the proxy that {@code https_proxy}, {@code http_proxy} and {@code no_proxy} ask for. */
record Proxies(Map<String, String> environment) {
  Proxy of(URI target) throws IOException {
    String name = target.getScheme() + "_proxy";
    String address = variable(name);
    if (address.isEmpty() || isExempt(String.valueOf(target.getHost()))) {
      return Proxy.NO_PROXY;
    }
    try {
      URI proxy =
          new URI(address.contains("://") ? address : "http://" + address).parseServerAuthority();
      int port = proxy.getPort() < 0 ? 80 : proxy.getPort();
      return new Proxy(Proxy.Type.HTTP, InetSocketAddress.createUnresolved(proxy.getHost(), port));
    } catch (URISyntaxException | IllegalArgumentException e) {
      throw new RequestFailure(name + " is not a URL", false);
    }
  }

  private boolean isExempt(String host) {
    for (String entry :
        (variable("no_proxy") + ",localhost,127.0.0.1,[::1]").split("[,\\s]+", -1)) {
      String domain = entry.replaceFirst("^\\*?\\.", "");
      if (entry.equals("*") || host.equalsIgnoreCase(domain) || host.endsWith("." + domain)) {
        return true;
      }
    }
    return false;
  }

  private String variable(String name) {
    return environment.getOrDefault(
        name, environment.getOrDefault(name.toUpperCase(Locale.ROOT), ""));
  }
}
