package dev.chunkwatch.cli.doctor;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.doctor.Diagnosis.Result;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.site.SiteClient;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs every check, whatever the ones before it found. */
@Command(
    name = "doctor",
    description = {
      "Checks this node's set-up and says how to mend it.",
      "Given a command, it runs that as a job and says whether all of it was watched.",
      "It exits with 1 if a check fails."
    })
public final class DoctorCommand implements Callable<Integer> {
  private static final List<String> NEED_BROKER = List.of("topics", "clock", "servers");

  @Option(names = "--json", description = "Print a line of JSON per check.")
  private boolean json;

  @Option(
      names = "--record",
      paramLabel = "DIR",
      description = "Record the command's events below this shared folder, as run would.")
  private @Nullable Path recordingFolder;

  @Parameters(paramLabel = "COMMAND", description = "A launch line, after --.")
  private List<String> command = new ArrayList<>();

  @Mixin private SettingOptions options;

  private final Terminal out = Terminal.standardOutput();
  private boolean failed;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (recordingFolder != null && command.isEmpty()) {
      throw new Refusal("--record needs a command, as in doctor --record DIR -- srun ./model");
    }
    Settings settings = options.load();
    check("preload", NodeChecks::preload);
    check("spool", NodeChecks::spool);
    Optional<Path> site = Environment.site().filter(any -> Environment.clusterFile().isEmpty());
    if (site.isPresent()) {
      checkSite(new SiteClient(site.get()));
    } else {
      checkKafka(settings);
    }
    if (!command.isEmpty()) {
      check("launch", new LaunchCheck(command, recordingFolder)::call);
    }
    return failed ? 1 : 0;
  }

  private void checkSite(SiteClient agent) {
    Diagnosis siteOnly = Diagnosis.unchecked("only the site's agent has a Kafka client file");
    report("registry", siteOnly);
    check("broker", () -> NodeChecks.siteAgent(agent));
    NEED_BROKER.forEach(name -> report(name, siteOnly));
  }

  private void checkKafka(Settings settings) throws IOException, InterruptedException {
    try (Connection connection = Connection.open(settings);
        Admin admin = admin(connection.cluster())) {
      KafkaCluster kafka = connection.cluster();
      KafkaChecks checks = new KafkaChecks(kafka, admin, settings);
      check("registry", checks::registry);
      if (check("broker", explainingKafkaErrors(kafka, checks::broker))) {
        check("topics", explainingKafkaErrors(kafka, checks::topics));
        check("clock", explainingKafkaErrors(kafka, checks::clock));
        check("servers", explainingKafkaErrors(kafka, checks::servers));
      } else {
        skipBrokerChecks();
      }
      kafka.dataFolder().ifPresent(folder -> check("history", () -> HistoryCheck.of(folder)));
    } catch (Refusal e) {
      report("registry", Diagnosis.unchecked("that takes a usable Kafka client file"));
      report("broker", Diagnosis.failed(String.valueOf(e.getMessage())));
      skipBrokerChecks();
    }
  }

  private static Admin admin(KafkaCluster kafka) {
    try {
      return kafka.admin();
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  private static Callable<Diagnosis> explainingKafkaErrors(
      KafkaCluster kafka, Callable<Diagnosis> check) {
    return () -> {
      try {
        return check.call();
      } catch (ExecutionException | KafkaException e) {
        throw Connection.unreachable(kafka, e);
      }
    };
  }

  /** Runs and reports one check, and returns whether it passed. */
  private boolean check(String name, Callable<Diagnosis> check) {
    Diagnosis diagnosis;
    try {
      diagnosis = check.call();
    } catch (Exception e) {
      diagnosis =
          Diagnosis.failed(
              e instanceof Refusal || e instanceof QueryException
                  ? String.valueOf(e.getMessage())
                  : e.toString());
    }
    report(name, diagnosis);
    return diagnosis.result() == Result.OK;
  }

  private void skipBrokerChecks() {
    NEED_BROKER.forEach(name -> report(name, Diagnosis.unchecked("that takes a broker")));
  }

  private void report(String name, Diagnosis diagnosis) {
    failed |= diagnosis.result() == Result.FAILED;
    String word = AlertJson.word(diagnosis.result());
    if (json) {
      out.line(
          JsonNodeFactory.instance
              .objectNode()
              .put("check", name)
              .put("result", word)
              .put("detail", diagnosis.detail())
              .toString());
      return;
    }
    Style style =
        switch (diagnosis.result()) {
          case OK -> Style.GREEN;
          case UNCHECKED -> Style.FAINT;
          case WARNING -> Style.YELLOW;
          case FAILED -> Style.RED;
        };
    out.line(
        "%s %-8s  %s"
            .formatted(
                out.styled(style, "%-9s".formatted(word)),
                name,
                Terminal.escape(diagnosis.detail())));
  }
}
