package dev.chunkwatch.cli.e2e;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.cli.stack.EmbeddedBroker;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Debian's Slurm, run from a private folder. Its two nodes have host names of their own and share
 * everything else, so jobs on both need a spool each. A job inherits the environment of the command
 * that submits it: wrap that in {@link Site#asClient}.
 */
final class Slurm implements AutoCloseable {
  static final List<String> NODES = List.of("node1", "node2");

  private static final Path FREEZER = Path.of("/sys/fs/cgroup/freezer");

  private static Slurm shared;

  final Path root;
  private final Deque<Command.Running> daemons = new ArrayDeque<>();

  private Slurm() throws IOException {
    root = Files.createTempDirectory("chunkwatch-slurm").toRealPath();
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  /** One cluster for all tests. Skips the calling test where Slurm cannot run. */
  static synchronized Slurm shared() {
    if (shared == null) {
      List.of("munged", "slurmctld", "slurmd", "sbatch").forEach(Project::program);
      assumeTrue(
          Command.of("unshare", "--uts", "true").run().status() == 0,
          "Slurm's nodes need root and host-name namespaces");
      try {
        Slurm slurm = new Slurm();
        Runtime.getRuntime().addShutdownHook(new Thread(slurm::close));
        slurm.start();
        shared = slurm;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return shared;
  }

  /** One of Slurm's commands, or anything that calls them, directed at this cluster. */
  Command command(Object... words) {
    return Command.of(words).env("SLURM_CONF", root.resolve("slurm.conf")).in(root);
  }

  /** Submits these lines of bash, once passed to {@link #submit}. */
  Command sbatch(String script, Object... flags) {
    try {
      Path file = Files.createTempFile(root, "job", ".sh");
      Files.writeString(file, "#!/bin/bash\n" + script + "\n");
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
      return command("sbatch", "--parsable").with(flags).with(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs an {@link #sbatch} command and returns the job's id. */
  String submit(Command sbatch) {
    return sbatch.output().strip();
  }

  /** The state of a job, or of each of an array's tasks. One task's id is {@code JOB_INDEX}. */
  List<String> states(String job) {
    return command("squeue", "-h", "--states=all", "-r", "-o", "%T", "-j", job)
        .output()
        .lines()
        .toList();
  }

  /** Waits until the job's processes are gone and its epilogs have run; returns its states. */
  List<String> awaitEnd(String job) {
    List<String> busy = List.of("PENDING", "CONFIGURING", "RUNNING", "COMPLETING");
    return await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(200))
        .until(() -> states(job), states -> states.stream().noneMatch(busy::contains));
  }

  /** Makes a running job's time limit now. Slurm notices within 30 seconds. */
  void expire(String job) {
    command("scontrol", "update", "JobId=" + job, "EndTime=now+1").output();
  }

  /**
   * The folder of scripts that nodes run as {@code prolog}, {@code task-prolog}, {@code epilog}.
   */
  Path hooks(String kind) {
    return root.resolve(kind + ".d");
  }

  private void start() throws IOException {
    configure();
    Command.of("mungekey", "--create", "--keyfile", root.resolve("munge.key")).output();
    daemons.push(
        command("munged", "--foreground", "--force", "--socket", root.resolve("munge"))
            .with("--key-file", root.resolve("munge.key"), "--pid-file", root.resolve("munge.pid"))
            .with("--seed-file", root.resolve("munge.seed"))
            .start());
    await().until(() -> Files.exists(root.resolve("munge.pid")));
    daemons.push(command("slurmctld", "-D", "-c").start());
    for (String node : NODES) {
      Files.createDirectory(root.resolve(node));
      daemons.push(
          command("unshare", "--uts", "sh", "-c", "hostname $0 && exec slurmd -D -N $0", node)
              .start());
    }
    await()
        .atMost(Site.TIMEOUT)
        .until(
            () ->
                command("sinfo", "-h", "-o", "%D %T").run().out().strip().equals("2 idle")
                    || daemons.stream().anyMatch(daemon -> !daemon.process().isAlive()));
    for (Command.Running daemon : daemons) {
      if (!daemon.process().isAlive()) {
        throw new AssertionError("Slurm did not start: " + daemon.err());
      }
    }
  }

  private void configure() throws IOException {
    for (String kind : List.of("prolog", "task-prolog", "epilog")) {
      Files.createDirectory(hooks(kind));
      Files.writeString(
          root.resolve(kind),
          "#!/bin/sh\nfor hook in %s/*; do [ ! -x $hook ] || $hook || exit; done\n"
              .formatted(hooks(kind)));
      Files.setPosixFilePermissions(
          root.resolve(kind), PosixFilePermissions.fromString("rwxr-xr-x"));
    }
    Files.writeString(root.resolve("cgroup.conf"), "CgroupPlugin=cgroup/v1\n");
    Files.writeString(root.resolve("plugstack.conf"), "");
    // Control groups are named by node and job: the first id keeps two clusters apart.
    Files.writeString(
        root.resolve("slurm.conf"),
        """
        ClusterName=test
        SlurmctldHost=localhost
        SlurmctldPort=%d
        SlurmUser=root
        AuthInfo=socket=ROOT/munge
        StateSaveLocation=ROOT/state
        SlurmctldPidFile=ROOT/slurmctld.pid
        SlurmctldLogFile=ROOT/slurmctld.log
        SlurmdSpoolDir=ROOT/%%n
        SlurmdPidFile=ROOT/%%n.pid
        SlurmdLogFile=ROOT/%%n.log
        SlurmdParameters=config_overrides
        Prolog=ROOT/prolog
        TaskProlog=ROOT/task-prolog
        Epilog=ROOT/epilog
        FirstJobId=%d
        ProctrackType=proctrack/%s
        TaskPlugin=task/none
        MpiDefault=none
        KillWait=20
        MessageTimeout=60
        MinJobAge=3600
        ReturnToService=2
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
        NodeName=node1 NodeAddr=127.0.0.1 Port=%d CPUs=16
        NodeName=node2 NodeAddr=127.0.0.1 Port=%d CPUs=16
        PartitionName=all Nodes=ALL Default=YES State=UP
        """
            .formatted(
                EmbeddedBroker.freePort(0),
                ThreadLocalRandom.current().nextInt(1, 60_000) * 1000,
                tracksByControlGroup() ? "cgroup" : "linuxproc",
                EmbeddedBroker.freePort(0),
                EmbeddedBroker.freePort(0))
            .replace("ROOT", root.toString()));
  }

  /** Whether a job's end also ends the processes that left its process tree, as at most sites. */
  static boolean tracksByControlGroup() {
    return Files.isWritable(FREEZER);
  }

  /** Jobs go first: their step daemons would outlive the nodes'. */
  @Override
  public void close() {
    command("scancel", "--full", "--signal=KILL", "--partition=all").run();
    command("timeout", "20", "sh", "-c", "while squeue -h | grep -q .; do sleep 0.2; done").run();
    daemons.forEach(Command.Running::close);
    Command.of("rm", "-rf", root).output();
  }
}
