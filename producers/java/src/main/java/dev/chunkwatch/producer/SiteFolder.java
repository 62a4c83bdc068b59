package dev.chunkwatch.producer;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Finds a site's agent, and has it make this user's spool, as the launcher and {@code run} do. */
final class SiteFolder {
  static final Path DEFAULT = Path.of("/var/spool/chunkwatch");

  private static final String VARIABLE = "CHUNKWATCH_SITE";
  private static final long TIMEOUT_MILLIS = 5000;

  private SiteFolder() {}

  /** Names the folder as the site, if root's agent has listened there and no Kafka is named. */
  static Map<String, String> withDefault(Map<String, String> environment, Path folder) {
    boolean named =
        Stream.of(VARIABLE, "CHUNKWATCH_KAFKA_CONFIG", "CHUNKWATCH_DATA")
            .anyMatch(name -> !environment.getOrDefault(name, "").isEmpty());
    if (named || !isRoots(folder.resolve("socket"))) {
      return environment;
    }
    Map<String, String> more = new HashMap<>(environment);
    more.put(VARIABLE, folder.toString());
    return more;
  }

  /** A failure shows when the spool is used. */
  static void requestSpool(Path site) {
    try (SocketChannel agent = SocketChannel.open(StandardProtocolFamily.UNIX);
        Selector selector = Selector.open()) {
      agent.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      if (agent.connect(UnixDomainSocketAddress.of(site.resolve("socket")))) {
        agent.write(ByteBuffer.wrap(new byte[] {'s'}));
        selector.select(TIMEOUT_MILLIS);
      }
    } catch (IOException e) {
      // No agent runs.
    }
  }

  private static boolean isRoots(Path file) {
    try {
      return (Integer) Files.getAttribute(file, "unix:uid") == 0;
    } catch (IOException e) {
      return false;
    }
  }
}
