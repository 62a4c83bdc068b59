package dev.chunkwatch.testing;

import jakarta.mail.MessagingException;
import jakarta.mail.internet.MimeMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.subethamail.smtp.MessageHandler;
import org.subethamail.smtp.RejectException;
import org.subethamail.smtp.server.SMTPServer;

/** A real SMTP server on loopback that keeps the mail it takes, and refuses as a test says. */
public final class MailServer implements AutoCloseable {
  public static final String DOMAIN = "example.org";

  /** As a reply code: keeps the connection open and says nothing. */
  public static final int SILENCE = 0;

  private final List<Mail> mails = new CopyOnWriteArrayList<>();
  private final Map<String, Integer> refusals = new ConcurrentHashMap<>();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final SMTPServer server;

  /** The command of SMTP that is refused. */
  public enum Step {
    MAIL,
    RCPT,
    DATA
  }

  /**
   * A message, with its subject and body decoded.
   *
   * @param to the recipients of the envelope
   */
  public record Mail(List<String> to, String subject, String body, String raw) {}

  public MailServer() {
    this(builder -> {});
  }

  /** {@code options} may add encryption and a login. */
  public MailServer(Consumer<SMTPServer.Builder> options) {
    SMTPServer.Builder builder =
        SMTPServer.port(0)
            .bindAddress(InetAddress.getLoopbackAddress())
            .hostName("localhost")
            .insertReceivedHeaders(false)
            .messageHandlerFactory(context -> new Handler());
    options.accept(builder);
    server = builder.build();
    server.start();
  }

  public String address() {
    return "127.0.0.1:" + server.getPortAllocated();
  }

  /** The lines of a settings file for a destination that mails owners here, as USER@example.org. */
  public String settings(String name, String groupWait) {
    return """
        notify.%1$s.type = mail
        notify.%1$s.server = %2$s
        notify.%1$s.encryption = none
        notify.%1$s.domain = %3$s
        notify.%1$s.group-wait = %4$s
        """
        .formatted(name, address(), DOMAIN, groupWait);
  }

  /** From now on, answers this step with a code if the sender or recipient has this address. */
  public void refuse(Step step, String address, int code) {
    refusals.put(step + address, code);
  }

  public void acceptAll() {
    refusals.clear();
  }

  public List<Mail> mails() {
    return List.copyOf(mails);
  }

  public List<Mail> mailsTo(String user) {
    return mails.stream().filter(mail -> mail.to().contains(user + "@" + DOMAIN)).toList();
  }

  @Override
  public void close() {
    closed.countDown();
    server.stop();
  }

  private void check(Step step, String address) throws RejectException {
    Integer code = refusals.get(step + address);
    if (code == null) {
      return;
    }
    try {
      if (code == SILENCE) {
        closed.await();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new RejectException(code, "refused");
  }

  private final class Handler implements MessageHandler {
    private final List<String> to = new ArrayList<>();

    @Override
    public void from(String address) throws RejectException {
      check(Step.MAIL, address);
    }

    @Override
    public void recipient(String address) throws RejectException {
      check(Step.RCPT, address);
      to.add(address);
    }

    @Override
    public String data(InputStream data) throws RejectException, IOException {
      byte[] raw = data.readAllBytes();
      check(Step.DATA, to.get(0));
      try {
        MimeMessage message = new MimeMessage(null, new ByteArrayInputStream(raw));
        String body = message.getContent().toString().replace("\r\n", "\n");
        mails.add(
            new Mail(
                List.copyOf(to),
                message.getSubject(),
                body,
                new String(raw, StandardCharsets.ISO_8859_1)));
        return "Ok";
      } catch (MessagingException e) {
        throw new IOException(e);
      }
    }

    @Override
    public void done() {}
  }
}
