package dev.chunkwatch.cli.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.awaitility.Awaitility;

/**
 * Two hosts with names, networks and spools of their own, joined by a cable and cut off from all
 * else. They share every other file. Takes root.
 */
final class Hosts implements AutoCloseable {
  static final String FIRST = "node1";
  static final String SECOND = "node2";

  private static final List<String> BOTH = List.of(FIRST, SECOND);

  /** Is to mpirun what ssh is: a login shell elsewhere, with none of the caller's environment. */
  private static final String REMOTE_SHELL =
      """
      #!/bin/sh
      while [ "${1#-}" != "$1" ]; do shift; done
      host=$1; shift
      exec env -i PATH=/usr/bin:/bin HOME="${0%/*}" "${0%/*}/on" "$host" sh -c "$*"
      """;

  private static final String ENTER =
      """
      #!/bin/sh
      pid=$(cat "${0%/*}/$1.pid"); shift
      exec nsenter --target "$pid" --net --uts --mount --wd="$PWD" "$@"
      """;

  /** Holds a host's namespaces, which go when it does. */
  private static final String BOOT =
      """
      echo $1 > /proc/sys/kernel/hostname
      mount --bind $0/hosts /etc/hosts
      mount --bind $0/$1 $0/local
      ip link set lo up
      echo $$ > $0/$1.new; mv $0/$1.new $0/$1.pid
      exec tail -f --pid=$PPID /dev/null
      """;

  private final Path root;
  private final List<Command.Running> machines;

  Hosts() throws IOException {
    Path ip = Project.program("ip");
    Object[] unshare = {"unshare", "--net", "--uts", "--mount"};
    assumeTrue(Command.of(unshare).with("true").run().status() == 0, "namespaces need root");
    root = Files.createTempDirectory("chunkwatch-hosts").toRealPath();
    Files.writeString(
        root.resolve("hosts"), "127.0.0.1 localhost\n10.77.0.1 node1\n10.77.0.2 node2\n");
    Files.writeString(root.resolve("on"), ENTER).toFile().setExecutable(true);
    Files.writeString(remoteShell(), REMOTE_SHELL).toFile().setExecutable(true);
    Command.of("mkdir", "local", FIRST, SECOND).in(root).output();
    machines =
        BOTH.stream()
            .map(host -> Command.of(unshare).with("sh", "-ec", BOOT, root, host).start())
            .toList();
    Awaitility.await()
        .atMost(Site.TIMEOUT)
        .until(() -> BOTH.stream().allMatch(host -> Files.exists(root.resolve(host + ".pid"))));
    long second = machines.get(1).process().pid();
    on(FIRST, ip, "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", second).output();
    for (String host : BOTH) {
      String address = "10.77.0." + (BOTH.indexOf(host) + 1) + "/24";
      on(host, ip, "address", "add", address, "dev", "eth0").output();
      on(host, ip, "link", "set", "eth0", "up").output();
    }
  }

  /** The path of the spool, which is the same on both hosts and a different folder on each. */
  Path spool() {
    return root.resolve("local/spool");
  }

  /** For launchers other than {@link #mpirun}. */
  Path remoteShell() {
    return root.resolve("rsh");
  }

  Command on(String host, Object... command) {
    // The remote shell cleans the environment on this side, where ssh leaves that to the other.
    return Command.of(root.resolve("on"), host)
        .with(command)
        .env("CHUNKWATCH_SPOOL", spool())
        .env("CHUNKWATCH_HARMLESS", "on");
  }

  /** The start of a command line that puts so many of Open MPI's ranks on each host, in order. */
  Object[] mpirun(int ranksOnEach) {
    String line =
        "--allow-run-as-root --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1"
            + " --mca btl self,tcp --mca plm_rsh_agent %s --host node1:%d,node2:%d";
    return (Project.program("mpirun.openmpi")
            + " "
            + line.formatted(remoteShell(), ranksOnEach, ranksOnEach))
        .split(" ", -1);
  }

  /** Deleting a spool also ends what still serves it. */
  @Override
  public void close() {
    machines.forEach(Command.Running::close);
    Command.of("rm", "-rf", root).output();
  }
}
