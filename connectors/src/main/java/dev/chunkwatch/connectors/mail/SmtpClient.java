package dev.chunkwatch.connectors.mail;

import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.connectors.mail.SmtpSettings.Encryption;
import dev.chunkwatch.schemas.Units;
import jakarta.mail.AuthenticationFailedException;
import jakarta.mail.Authenticator;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.PasswordAuthentication;
import jakarta.mail.Session;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.eclipse.angus.mail.smtp.SMTPAddressFailedException;
import org.eclipse.angus.mail.smtp.SMTPSendFailedException;
import org.eclipse.angus.mail.smtp.SMTPTransport;

/** One connection to an SMTP server, for one message. Only this class loads the mail library. */
final class SmtpClient {
  private static final int MAX_REPLY_LENGTH = 200;

  private final SmtpSettings settings;
  private final Socket socket = new Socket();
  private volatile boolean timedOut;

  record Mail(String id, String from, String to, String subject, String body) {}

  SmtpClient(SmtpSettings settings) {
    this.settings = settings;
  }

  /**
   * A failure before the server has greeted us and taken our login is an outage. After that it may
   * concern one mailbox, so it defers only this message.
   */
  void send(Mail mail) throws DeliveryException {
    // A socket's own time-out would never end a server that answers a byte at a time.
    CompletableFuture<Void> deadline =
        CompletableFuture.runAsync(
            () -> {
              timedOut = true;
              disconnect();
            },
            CompletableFuture.delayedExecutor(
                settings.timeout().toMillis(), TimeUnit.MILLISECONDS, Runnable::run));
    Session session = session();
    boolean connected = false;
    boolean sent = false;
    try (SMTPTransport transport = new SMTPTransport(session, null)) {
      MimeMessage message = compose(session, mail);
      transport.connect(connect());
      connected = true;
      transport.sendMessage(message, message.getAllRecipients());
      sent = true;
    } catch (IOException | MessagingException e) {
      if (!sent) {
        throw connected && !refusesSender(e)
            ? DeliveryException.deferral("for " + mail.to() + ", " + describe(e))
            : DeliveryException.outage(describe(e));
      }
    } finally {
      deadline.cancel(false);
      disconnect();
    }
  }

  private Session session() {
    Properties properties = new Properties();
    properties.put("mail.smtp.host", settings.host());
    properties.put("mail.smtp.quitwait", "false");
    if (settings.encryption() == Encryption.STARTTLS) {
      properties.put("mail.smtp.starttls.enable", "true");
      properties.put("mail.smtp.starttls.required", "true");
      properties.put("mail.smtp.ssl.checkserveridentity", "true");
      properties.put("mail.smtp.ssl.socketFactory", settings.tlsSockets());
    }
    SmtpSettings.Login login = settings.login();
    if (login == null) {
      return Session.getInstance(properties);
    }
    properties.put("mail.smtp.auth", "true");
    return Session.getInstance(
        properties,
        new Authenticator() {
          @Override
          protected PasswordAuthentication getPasswordAuthentication() {
            return new PasswordAuthentication(login.user(), login.password());
          }
        });
  }

  @SuppressWarnings("AddressSelection") // Java's HTTP client also tries only the first.
  private Socket connect() throws IOException {
    // The address keeps the configured name, which the library compares with the certificate.
    byte[] number = InetAddress.getByName(settings.host()).getAddress();
    socket.connect(
        new InetSocketAddress(InetAddress.getByAddress(settings.host(), number), settings.port()));
    if (settings.encryption() != Encryption.TLS) {
      return socket;
    }
    SSLSocket secure =
        (SSLSocket)
            settings.tlsSockets().createSocket(socket, settings.host(), settings.port(), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    secure.startHandshake();
    return secure;
  }

  private void disconnect() {
    try {
      socket.close();
    } catch (IOException closedAnyway) {
      // The outcome of the exchange is known, or follows from this.
    }
  }

  private static MimeMessage compose(Session session, Mail mail) throws MessagingException {
    MimeMessage message =
        new MimeMessage(session) {
          @Override
          protected void updateMessageID() throws MessagingException {
            String domain = mail.from().substring(mail.from().indexOf('@'));
            setHeader("Message-ID", "<" + mail.id() + domain + ">");
          }
        };
    message.setFrom(new InternetAddress(mail.from()));
    message.setRecipient(Message.RecipientType.TO, new InternetAddress(mail.to()));
    message.setSubject(mail.subject(), "UTF-8");
    // RFC 3834: no holiday replies.
    message.setHeader("Auto-Submitted", "auto-generated");
    message.setText(mail.body(), "UTF-8");
    message.saveChanges();
    return message;
  }

  private static boolean refusesSender(Exception error) {
    return error instanceof SMTPSendFailedException failed
        && failed.getCommand().startsWith("MAIL FROM");
  }

  private String describe(Exception error) {
    if (timedOut) {
      return "it gave no answer in " + Units.duration(settings.timeout());
    }
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof AuthenticationFailedException) {
        return "it refuses the login";
      } else if (cause instanceof SSLException) {
        return "TLS failed: " + quote(cause);
      } else if (cause instanceof UnknownHostException) {
        return "its host name does not resolve";
      } else if (cause instanceof ConnectException) {
        return "it takes no connection";
      } else if (cause instanceof SMTPAddressFailedException
          || cause instanceof SMTPSendFailedException) {
        return "it answers " + quote(cause);
      }
    }
    return quote(error);
  }

  private static String quote(Throwable error) {
    return SafeText.shorten(
        SafeText.escape(String.valueOf(error.getMessage()).strip()), MAX_REPLY_LENGTH);
  }
}
