package dev.chunkwatch.connectors.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.SampleAlerts;
import dev.chunkwatch.connectors.destination.AlertDestinations;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.MailServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;

/** Encryption, logins and settings, through what {@code test-alert} calls. */
class SmtpTest {
  private static final String PASSWORD = "pass:word";

  @TempDir static Path folder;
  private static SSLContext tls;
  private static String trusted;

  /** The certificate is for 127.0.0.1, and not for the name localhost. */
  @BeforeAll
  static void makeCertificate() throws Exception {
    Path file = folder.resolve("keys.p12");
    Command.of(Path.of(System.getProperty("java.home"), "bin", "keytool"), "-genkeypair")
        .with("-keystore", file, "-storepass", PASSWORD, "-alias", "smtp", "-keyalg", "EC")
        .with("-dname", "CN=smtp", "-ext", "san=ip:127.0.0.1")
        .output();
    KeyStore keys = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, PASSWORD.toCharArray());
    tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    String encoded =
        Base64.getMimeEncoder().encodeToString(keys.getCertificate("smtp").getEncoded());
    String pem = "-----BEGIN CERTIFICATE-----\n" + encoded + "\n-----END CERTIFICATE-----\n";
    trusted = "ca-file=" + Files.writeString(folder.resolve("ca.pem"), pem);
  }

  @ParameterizedTest
  @ValueSource(strings = {"starttls", "tls"})
  void theCertificateItsNameAndTheLoginAreChecked(String encryption) throws Exception {
    try (MailServer server =
        new MailServer(
            builder -> {
              if (encryption.equals("tls")) {
                builder.serverSocketFactory(tls);
              } else {
                builder.requireTLS().startTlsSocketFactory(tls);
              }
              builder
                  .requireAuth()
                  .authenticationHandlerFactory(
                      new EasyAuthenticationHandlerFactory(
                          (user, password, context) -> {
                            if (!user.equals("me") || !password.equals(PASSWORD)) {
                              throw new LoginFailedException();
                            }
                          }));
            })) {
      String common = "login-file=/login encryption=" + encryption + " server=";
      String byNumber = common + server.address();
      String byName = common + server.address().replace("127.0.0.1", "localhost");

      assertThat(test(byNumber, PASSWORD).get("a")).startsWith("TLS failed");
      assertThat(test(byName + " " + trusted, PASSWORD).get("a")).startsWith("TLS failed");
      assertThat(test(byNumber + " " + trusted, "wrong")).containsValue("it refuses the login");
      assertThat(server.mails()).isEmpty();
      assertThat(test(byNumber + " " + trusted, PASSWORD)).containsValue("delivered");
      assertThat(server.mailsTo("u1").get(0).body()).contains("This is a test alert");
    }
  }

  @Test
  void aServerWithoutStartTlsGetsNothingByDefault() throws Exception {
    try (MailServer server = new MailServer()) {
      assertThat(test("server=" + server.address(), "").get("a")).contains("STARTTLS is required");
      assertThat(server.mails()).isEmpty();
    }
  }

  @Test
  void eachRecipientIsADestinationOfItsOwn() throws Exception {
    try (MailServer server = new MailServer()) {
      server.refuse(MailServer.Step.RCPT, "gone@example.org", 550);
      String to = "to=gone@example.org,owner,ops@example.org";

      assertThat(test(to + " encryption=none server=" + server.address(), ""))
          .containsEntry("a.1", "for gone@example.org, it answers 550 refused")
          .containsEntry("a.2", "delivered");
      assertThat(server.mails())
          .flatExtracting(MailServer.Mail::to)
          .containsExactly("u1@example.org", "ops@example.org");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          domain=d                                      | server: it is missing
          server=smtp://h domain=d                      | it is not HOST or HOST:PORT
          server=h                                      | domain: it is missing; give it or
          server=h to=a@d                               | from: it is missing
          server=h domain=d to=a@d,b                    | it is not an address
          server=h domain=d login-file=/f               | in /f, it is not one line of USER:PASSWORD
          server=h domain=d login=a:b                   | login: a destination of type mail does not take it
          server=h encryption=none login-file=/f        | it needs encryption to be starttls or tls
          server=h domain=d ca-file=/dev/null           | is not a readable file of PEM certificates
          server=h domain=d addresses-file=/nonexistent | /nonexistent is missing
          """)
  void wrongSettingsAreRefused(String settings, String reason) {
    assertThatThrownBy(() -> SampleAlerts.destinations(("type=mail " + settings).split(" ")))
        .hasMessageContaining(reason);
  }

  /** By destination: "delivered", or why not. */
  private static Map<String, String> test(String settings, String password) throws Exception {
    Map<String, String> given = new HashMap<>();
    for (String setting : ("type=mail domain=example.org " + settings).split(" ", -1)) {
      String[] parts = setting.split("=", 2);
      given.put("notify.a." + parts[0], parts[1]);
    }
    Map<String, String> outcomes = new HashMap<>();
    new AlertDestinations(new Settings(given), file -> "me:" + password + "\n")
        .test(List.of(), Severity.WARNING, "u1", "node1")
        .forEach((name, failure) -> outcomes.put(name, failure.orElse("delivered")));
    return outcomes;
  }
}
