package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real h5py writer that appends until it is told to end: by closing, or if doomed by SIGKILL. */
final class SteadyJob implements AutoCloseable {
  final String name;
  final String node;
  final boolean doomed;

  /** How often its node was cut off while it ran, and how often its agent was otherwise stopped. */
  int cuts;

  int stops;

  private final Path folder;
  private final Command.Running run;

  SteadyJob(Deployment site, String name, String node, boolean doomed) {
    this.name = name;
    this.node = node;
    this.doomed = doomed;
    folder = site.folder("out/" + name);
    run =
        site.chunkwatch(node, "run", "--job", name, "--shared", folder, "--wait", "10m", "--")
            .with(Python.CURRENT.executable(), Project.file("cli/src/test/writers/steady.py"))
            .with(folder, doomed ? "die" : "close")
            .start();
  }

  Path file() {
    return folder.resolve("rows.h5");
  }

  void awaitWriting() {
    Server.patiently(name).until(() -> run.out().startsWith("writing"));
  }

  /** Returns once the writer has written its last. */
  void end() throws IOException {
    Files.createFile(folder.resolve("end"));
    Server.patiently(name).until(() -> run.out().endsWith(" bytes\n"));
  }

  /** Waits until its events are shipped. */
  int exitStatus() {
    return run.await().status();
  }

  /** What it has handed to HDF5, by its own count. */
  long bytes() {
    return Long.parseLong(run.out().replaceAll("\\D", ""));
  }

  @Override
  public void close() {
    run.close();
  }

  @Override
  public String toString() {
    return name + " on " + node;
  }
}
