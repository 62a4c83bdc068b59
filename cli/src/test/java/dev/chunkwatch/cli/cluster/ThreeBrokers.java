package dev.chunkwatch.cli.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A replicated cluster. Servers reach it directly, with the account {@link #SERVERS}. Each node has
 * an account of its name, and on each broker a listener of its own behind a cable.
 */
final class ThreeBrokers {
  static final String SERVERS = "servers";
  static final List<String> NODES = List.of("node1", "node2", "node3");

  final List<Server> brokers;
  final Map<String, List<Cable>> cables = new HashMap<>();

  ThreeBrokers(Deployment site) throws Exception {
    List<Integer> direct = Stream.generate(Deployment::freePort).limit(3).toList();
    List<String> configurations = new ArrayList<>();
    for (int port : direct) {
      String listeners = "SERVERS://127.0.0.1:" + port;
      String advertised = listeners;
      String protocols = "SERVERS:PLAINTEXT,CONTROLLER:PLAINTEXT";
      for (String node : NODES) {
        int behind = Deployment.freePort();
        Cable cable = site.own(new Cable(behind));
        cables.computeIfAbsent(node, unused -> new ArrayList<>()).add(cable);
        listeners += ",%s://127.0.0.1:%d".formatted(node, behind);
        advertised += ",%s://127.0.0.1:%d".formatted(node, cable.port());
        protocols += ",%s:PLAINTEXT".formatted(node);
      }
      configurations.add(
          """
          listeners=%s,CONTROLLER://@
          advertised.listeners=%s
          listener.security.protocol.map=%s
          inter.broker.listener.name=SERVERS
          """
              .formatted(listeners, advertised, protocols));
    }
    brokers = Brokers.start(site, 3, configurations::get);
    site.addAccount(SERVERS, bootstrap(direct.stream()));
    for (String node : NODES) {
      site.addAccount(node, bootstrap(cables.get(node).stream().map(Cable::port)));
    }
  }

  private static String bootstrap(Stream<Integer> ports) {
    return ports
        .map(port -> "127.0.0.1:" + port)
        .collect(Collectors.joining(",", "bootstrap.servers=", "\n"));
  }
}
