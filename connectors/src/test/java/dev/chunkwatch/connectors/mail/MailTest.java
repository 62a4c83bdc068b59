package dev.chunkwatch.connectors.mail;

import static dev.chunkwatch.connectors.SampleAlerts.alert;
import static dev.chunkwatch.connectors.SampleAlerts.resolved;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.delivery.DeliveryHarness;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.MailServer;
import dev.chunkwatch.testing.MailServer.Mail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who gets which mail, with the default waits, a manual clock and a real SMTP server. */
class MailTest {
  private static final int HOUR = 3601;

  @AutoClose private final MailServer server = new MailServer();
  @AutoClose private DeliveryHarness harness = DeliveryHarness.mail(server);

  @Test
  void anArrayThatDiesInWavesOverHoursIsOneMail() {
    for (int task = 0; task < 200; task++) {
      Alert.Builder warning =
          task("near" + task, task).setKind("deadline-near").setSeverity(Severity.WARNING);
      harness.publish(warning);
      harness.advanceSeconds(task % 50 == 0 ? 300 : 3);
      harness.publish(task("kill" + task, task));
      if (task % 50 == 49) {
        harness.advanceSeconds(HOUR);
        harness.restart();
      }
    }

    assertThat(subjects())
        .hasSize(1)
        .first()
        .asString()
        .contains("CRITICAL in job mc-17", "50 files");
    assertThat(server.mails().get(0).body())
        .contains("50 tasks", "And 40 more files.", "More tasks");

    harness.publish(task("again", 1).setSubmission("18"));
    harness.publish(task("other", 1).setKind("write-failed"));
    harness.advanceSeconds(HOUR);
    assertThat(subjects()).hasSize(2).last().asString().contains("missing-close, write-failed");
  }

  @Test
  void eachUsersJobsShareAMailThatSaysWhatWasLostAndWhatToRun() {
    Alert.Builder killed =
        alert("a", 1)
            .setAdvice("Run `" + Shell.salvage("/scratch/mc/1.h5") + "`.")
            .setBytesAtRisk(3L << 20)
            .setVerdict(Outcome.INCOMPLETE);
    harness.publish(killed);
    harness.publish(killed.setId("same bytes").setKind("unflushed-swmr"));
    harness.publish(alert("b", 2).setJob("second").setBytesAtRisk(1L << 20));
    harness.publish(alert("c", 3).setUser("u2"));
    harness.publish(alert("node", 4).setUser(null));
    harness.advanceSeconds(130);

    assertThat(server.mails()).hasSize(2);
    Mail mail = server.mailsTo("u1").get(0);
    assertThat(mail.subject()).contains("in 2 jobs", "2 files, 4").contains("at risk");
    assertThat(mail.body())
        .contains("In job second of u1", "Verdict: incomplete", "At risk: 3")
        .contains("\n  chunkwatch salvage /scratch/mc/1.h5 -o /scratch/mc/1.salvaged.h5\n")
        .contains("\n  chunkwatch verify /scratch/mc/2.h5\n")
        .doesNotContain("3.h5");
  }

  @Test
  void onlyARiseInSeverityIsWorthASecondMail() {
    use("severity=warning");
    harness.publish(alert("a", 1).setSeverity(Severity.WARNING));
    harness.advanceSeconds(130);
    harness.publish(alert("a", 1));
    harness.advanceSeconds(130);
    assertThat(subjects()).hasSize(2).last().asString().contains("CRITICAL");

    for (Alert.Builder noNews :
        List.of(
            alert("a", 1),
            alert("a", 1).setEvidence("{}").setVerdict(Outcome.DAMAGED),
            alert("a", 1).setAcknowledgement(new Acknowledgement("u1", "", SampleAlerts.FIRED)),
            alert("a", 2).setKind("unflushed-swmr"),
            alert("a", 1).setIncident("b"),
            resolved("a", 1),
            resolved("a", 2))) {
      harness.publish(noNews);
      harness.advanceSeconds(HOUR);
      harness.restart();
    }
    harness.publish(alert("blip", 1));
    harness.publish(resolved("blip", 1));
    harness.advanceSeconds(HOUR);

    assertThat(subjects()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"RCPT, 452", "RCPT, 552", "RCPT, 550", "DATA, 452", "DATA, 552"})
  void oneMailboxDelaysNoOtherAndItsMailIsKept(MailServer.Step step, int code) {
    use("group-wait=1s");
    server.refuse(step, "u1@example.org", code);
    harness.publish(alert("a", 1));
    harness.publish(alert("b", 2).setUser("u2"));
    harness.advanceSeconds(2);
    assertThat(server.mailsTo("u2")).hasSize(1);

    harness.advanceSeconds(code == 550 ? 25 * HOUR : 10);
    harness.restart();
    server.acceptAll();
    harness.advanceSeconds(2);

    assertThat(server.mailsTo("u1")).hasSize(1);
    assertThat(server.mails()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"MAIL, chunkwatch, 452", "MAIL, chunkwatch, 421", "RCPT, u1, 0"})
  void aFullOrSilentServerLosesNothing(MailServer.Step step, String name, int code) {
    use("group-wait=1s", "timeout=2s");
    server.refuse(step, name + "@example.org", code);
    harness.publish(alert("a", 1));
    harness.advanceSeconds(4);
    assertThat(server.mails()).isEmpty();

    server.acceptAll();
    harness.advanceSeconds(30);

    assertThat(server.mailsTo("u1")).hasSize(1);
  }

  @Test
  void usersTextStaysText() {
    String job = "x\r\nBcc: spy@example.org =?UTF-8?B?b3du?= é";
    String path = "/scratch/a'; $(echo b)\r\n.\r\nRCPT TO:<spy@example.org>\n.h5";
    harness.publish(alert("a", 1).setJob(job).setPath(path).setSummary(job).setAdvice(path));
    harness.advanceSeconds(130);

    assertThat(server.mails()).hasSize(1);
    Mail mail = server.mails().get(0);
    assertThat(mail.to()).containsExactly("u1@example.org");
    assertThat(mail.subject()).contains("x\\x0d\\x0aBcc: spy@example.org =\\x3fUTF-8?B?b3du?= é");
    assertThat(mail.raw().lines()).noneMatch(line -> line.matches("(Bcc|RCPT).*"));
    assertThat(mail.raw()).contains("Content-Type: text/plain; charset=UTF-8");
    String command =
        mail.body()
            .lines()
            .filter(one -> one.startsWith("  chunkwatch verify"))
            .findFirst()
            .orElseThrow();
    assertThat(Command.of("bash", "-c", "chunkwatch() { printf %s \"$2\"; };" + command).output())
        .isEqualTo(path);
  }

  @Test
  void aNameThatIsNoAddressWaitsForOneInTheFile(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("addresses"), "# Guests\nu1  guest@example.org\n");
    use("addresses-file=" + file);
    List.of("u1", "AD\\ann lee", "spy@else.example", "a,b", "a%else.example", "a\r\nb", "")
        .forEach(user -> harness.publish(alert(user, 1).setUser(user)));
    harness.advanceSeconds(130);
    assertThat(server.mails()).flatExtracting(Mail::to).containsExactly("guest@example.org");

    Files.writeString(file, "AD\\ann lee ann@example.org\n");
    harness.advanceSeconds(130);

    assertThat(server.mails())
        .flatExtracting(Mail::to)
        .containsExactly("guest@example.org", "ann@example.org");
  }

  private void use(String... settings) {
    harness.close();
    harness = DeliveryHarness.mail(server, settings);
  }

  private List<String> subjects() {
    return server.mails().stream().map(Mail::subject).toList();
  }

  private static Alert.Builder task(String incident, int task) {
    return alert(incident, task).setTask(Integer.toString(task)).setSubmission("17");
  }
}
