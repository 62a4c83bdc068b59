package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.stack.EmbeddedBroker;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.junit.jupiter.api.Test;

/** An agent whose broker is slow or silent. */
class QuotaIT {
  private static final double BYTES_PER_SECOND = 10_000;

  private static final String WRITE =
      """
      import h5py, sys
      with h5py.File(sys.argv[1], 'w', rdcc_nbytes=0) as file:
          file.create_dataset('x', data=range(8000), chunks=(2,))
      """;

  private final Site site = Site.shared();

  @Test
  void underAQuotaAllIsShippedAndNothingIsRaised() throws Exception {
    try (Admin admin = new DataFolder(site.data()).cluster().admin()) {
      var client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, "throttled"));
      var rate = new ClientQuotaAlteration.Op("producer_byte_rate", BYTES_PER_SECOND);
      admin
          .alterClientQuotas(List.of(new ClientQuotaAlteration(client, List.of(rate))))
          .all()
          .get();
    }
    // The broker's pauses are longer than this time-out, as with the default and a larger job.
    String client =
        Files.readString(site.data().resolve("client.properties"))
            + "client.id=throttled\nrequest.timeout.ms=2000\n";
    Command job =
        site.submit(
            "throttled",
            Python.CURRENT.executable(),
            "-c",
            WRITE,
            site.folder("throttled").resolve("small.h5"));

    Command.Result result = withOwnAgent(job, "throttled", client).run();
    // Read first, since an agent that is stopped during a throttled heartbeat says so.
    String agentLog = Files.readString(spool("throttled").resolve("agent.log"));
    site.command("down").env("CHUNKWATCH_SPOOL", spool("throttled")).output();

    assertThat(result).isEqualTo(new Command.Result(0, "", ""));
    assertThat(agentLog).isEmpty();
    Site.Settled settled = site.settle("throttled");
    assertThat(settled.alerts()).isEmpty();
    assertThat(settled.status()).isZero();
  }

  @Test
  void theClientFilesTimeOutsAreObeyed() throws IOException {
    String client =
        EmbeddedBroker.clientProperties(EmbeddedBroker.freePort(0), "secret")
            + "max.block.ms=321\ndelivery.timeout.ms=900\n";

    withOwnAgent(site.command("run", "--wait", 0, "true"), "hasty", client).output();

    try {
      await()
          .atMost(Site.TIMEOUT)
          .untilAsserted(
              () -> assertThat(spool("hasty").resolve("agent.log")).content().contains("321 ms"));
    } finally {
      site.command("down").env("CHUNKWATCH_SPOOL", spool("hasty")).output();
    }
  }

  private Command withOwnAgent(Command command, String name, String client) throws IOException {
    Path file = Files.writeString(site.root.resolve(name + ".properties"), client);
    return command.env("CHUNKWATCH_KAFKA_CONFIG", file).env("CHUNKWATCH_SPOOL", spool(name));
  }

  private Path spool(String name) {
    return site.root.resolve(name + "-spool");
  }
}
