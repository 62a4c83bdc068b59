package dev.chunkwatch.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.Map;

/** A real Apptainer, and an image of glibc 2.17 and a shell that is made without any registry. */
public record Apptainer(Path image) {
  private static final CondaEnvironment ENVIRONMENT =
      new CondaEnvironment("testing/environments/apptainer.yml");

  private static final String LAY_OUT =
      """
      mkdir -p bin lib64 etc tmp var/tmp proc sys dev .singularity.d/env
      touch etc/{passwd,group}
      ln -s lib64 lib
      cp -L "$0"/*-conda-linux-gnu/sysroot/lib64/*.so.? "$0"/lib/lib{readline,tinfo}.so.? lib64
      cp "$0/bin/bash" bin/sh
      echo 'export PYTHONPATH=${PYTHONPATH:-/of/the/image}' >.singularity.d/env/90-environment.sh
      printf '#!/bin/sh\\nexec /bin/sh "$@"\\n' >.singularity.d/runscript
      chmod +x .singularity.d/runscript
      """;

  /** Builds the image, a sandbox, in this folder. */
  public static Apptainer in(Path folder) {
    Path files = folder.resolve("files");
    Command.of("mkdir", "-p", files).output();
    Command.of("bash", "-ec", LAY_OUT, prefixOf(program())).in(files).output();
    assumeTrue(
        Command.of("unshare", "--map-root-user", "--mount", "true").run().status() == 0,
        "Apptainer needs user namespaces");
    Apptainer apptainer = new Apptainer(folder.resolve("image"));
    Command.of(program(), "build", "--sandbox", apptainer.image, files)
        .env(apptainer.variables())
        .output();
    return apptainer;
  }

  public static Path program() {
    return ENVIRONMENT.program("apptainer");
  }

  /** With these it runs as for an ordinary user, even for root, and keeps nothing in their home. */
  public Map<String, Object> variables() {
    return Map.of(
        "APPTAINER_USERNS",
        true,
        "APPTAINER_CONFIGDIR",
        image.resolveSibling("state"),
        "PATH",
        System.getenv("PATH") + ":" + program().getParent());
  }

  /** The folder to bind so that this Python runs in the image. */
  public static Path bindFor(Python python) {
    return prefixOf(python.executable());
  }

  private static Path prefixOf(Path program) {
    return program.resolve("../..").normalize();
  }
}
