package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Command.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Under {@code ulimit -u} the job gets the threads, and is judged when it is done with them. */
class ScarceThreadsIT {
  /** Nobody's, since the limit counts all that a user runs. */
  private static final String USER = "54329";

  private static final String JOB = "/usr/bin/python3 threads.py";

  private Installation installation;
  private Path home;

  @BeforeEach
  void install() throws IOException {
    installation = new Installation();
    home = installation.folderOf(USER, "home");
    Files.copy(Site.writer("threads.py"), home.resolve("threads.py"));
  }

  @AfterEach
  void uninstall() {
    if (installation != null) {
      installation.close();
    }
  }

  @Test
  void aJobGetsNearlyAllOfTheLimitAndIsThenJudged() {
    String script =
        """
        chunkwatch run --job first --wait 0 -- %1$s a.zarr 90 || exit
        chunkwatch run --job second --alert-log alerts -- sh -c '%1$s b.zarr 90; : >b.zarr/3' || exit
        %1$s alone.zarr 90
        """;

    Result result = under(100, script.formatted(JOB)).run();

    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.err()).contains("events wait in", "job second: 1 alert");
    assertThat(home.resolve("alerts")).content().contains("b.zarr").doesNotContain("a.zarr");
  }

  @Test
  void withAClusterTheAgentComesAfterTheLastJobAndLeaves() throws IOException {
    Site site = Site.shared();
    // Once this host has had a site agent, a private folder is left to that.
    Command.of("chmod", "755", home).output();
    Path client = home.resolve("client.properties");
    Files.writeString(client, Files.readString(site.data().resolve("client.properties")));
    String script =
        """
        chunkwatch run --job scarce-long -- sh -c ': >begun; read -r _ <go; %1$s long.zarr 30' &
        until [ -e begun ]; do sleep 0.05; done
        chunkwatch run --job scarce-short -- %1$s short.zarr 25 || exit
        echo >go; wait $! && %1$s alone.zarr 30
        """;

    Result result =
        under(40, "mkfifo go\n" + script.formatted(JOB))
            .env("CHUNKWATCH_KAFKA_CONFIG", client)
            .run();

    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.err()).contains("events wait in").hasLineCount(1);
    for (String name : List.of("long", "short")) {
      site.settle("scarce-" + name).assertHealthy(name + ".zarr");
    }
  }

  @Test
  void aStackThatCannotFitDoesNotStart() {
    Result result = under(60, "chunkwatch alerts --json").run();

    assertThat(result).extracting("status", "out").containsExactly(2, "");
    assertThat(result.err()).contains("raise ulimit -u").hasLineCount(1);
  }

  @Test
  void aStackThatRunsOutOfThreadsHalfWayEnds() {
    try (var up = under(200, "exec chunkwatch up").start()) {
      await().atMost(Site.TIMEOUT).until(() -> Files.exists(home.resolve("data/kafka")));

      Installation.as(USER, "prlimit", "--nproc=40", "--pid", up.process().pid()).output();

      Result result = up.await();
      assertThat(result).extracting("status", "out").containsExactly(2, "");
      assertThat(result.err()).contains("ulimit -u").hasLineCount(1);
    }
  }

  private Command under(int limit, String script) {
    return Installation.as(USER, "bash", "-c", "ulimit -u " + limit + "\n" + script)
        .in(home)
        .env("PATH", installation.launcher().getParent() + ":" + System.getenv("PATH"))
        .env("OPENBLAS_NUM_THREADS", 1)
        .env("CHUNKWATCH_DATA", home.resolve("data"))
        .env("CHUNKWATCH_SPOOL", home.resolve("spool"));
  }
}
