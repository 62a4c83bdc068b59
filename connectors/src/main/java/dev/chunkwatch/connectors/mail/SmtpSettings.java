package dev.chunkwatch.connectors.mail;

import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.schemas.Setting;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * How to reach an SMTP server.
 *
 * @param trust null to trust the certificates that Java does
 * @param timeout for the whole exchange of one message
 */
record SmtpSettings(
    String host,
    int port,
    Encryption encryption,
    @Nullable SSLSocketFactory trust,
    @Nullable Login login,
    Duration timeout) {
  private static final Setting<URI> SERVER =
      new Setting<>(
          "server",
          "",
          DestinationSettings.withoutQuoting(SmtpSettings::parseServer, "HOST or HOST:PORT"));
  private static final Setting<Encryption> ENCRYPTION =
      new Setting<>(
          "encryption",
          "starttls",
          DestinationSettings.withoutQuoting(
              text -> Encryption.valueOf(text.toUpperCase(Locale.ROOT)),
              "one of starttls, tls and none"));
  private static final Setting<Path> CA_FILE = DestinationSettings.path("ca-file");

  /** Only its file is a setting, so that the password never shows in a command line. */
  private static final Setting<Login> LOGIN = new Setting<>("login", "", SmtpSettings::parseLogin);

  private static final Setting<Path> LOGIN_FILE = DestinationSettings.fileOf(LOGIN);

  static final List<Setting<?>> SETTINGS =
      List.of(SERVER, ENCRYPTION, CA_FILE, LOGIN_FILE, DestinationSettings.TIMEOUT);

  /** Long, since a server that takes a message after we have given up delivers it twice. */
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(1);

  private static final int MAX_PORT = 65_535;

  enum Encryption {
    STARTTLS(587),
    TLS(465),
    NONE(25);

    private final int defaultPort;

    Encryption(int defaultPort) {
      this.defaultPort = defaultPort;
    }
  }

  record Login(String user, String password) {
    @Override
    public String toString() {
      return user;
    }
  }

  static SmtpSettings of(DestinationSettings settings) {
    URI server = settings.get(SERVER);
    Encryption encryption = settings.get(ENCRYPTION);
    for (Setting<Path> file : List.of(LOGIN_FILE, CA_FILE)) {
      if (encryption == Encryption.NONE && settings.has(file)) {
        throw settings.invalid(file.key(), "it needs encryption to be starttls or tls");
      }
    }
    return new SmtpSettings(
        server.getHost().replaceAll("[\\[\\]]", ""),
        server.getPort() < 0 ? encryption.defaultPort : server.getPort(),
        encryption,
        settings.has(CA_FILE) ? trusting(settings) : null,
        settings.optionalSecret(LOGIN).orElse(null),
        settings.getOr(DestinationSettings.TIMEOUT, DEFAULT_TIMEOUT));
  }

  SSLSocketFactory tlsSockets() {
    return trust == null ? (SSLSocketFactory) SSLSocketFactory.getDefault() : trust;
  }

  private static SSLSocketFactory trusting(DestinationSettings settings) {
    Path file = settings.get(CA_FILE);
    try (InputStream pem = Files.newInputStream(file)) {
      KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        trusted.setCertificateEntry("ca" + trusted.size(), one);
      }
      if (trusted.size() == 0) {
        throw new CertificateException("the file is empty");
      }
      TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
      managers.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, managers.getTrustManagers(), null);
      return context.getSocketFactory();
    } catch (IOException | GeneralSecurityException e) {
      throw settings.invalid(CA_FILE.key(), file + " is not a readable file of PEM certificates");
    }
  }

  private static URI parseServer(String text) {
    URI server = URI.create("smtp://" + text);
    if (server.getHost() == null || !text.matches("[^/@?#]+") || server.getPort() > MAX_PORT) {
      throw new IllegalArgumentException("not a host");
    }
    return server;
  }

  private static Login parseLogin(String text) {
    if (!text.matches("[^:\\r\\n]+:.+")) {
      throw new IllegalArgumentException("it is not one line of USER:PASSWORD");
    }
    String[] parts = text.split(":", 2);
    return new Login(parts[0], parts[1]);
  }
}
