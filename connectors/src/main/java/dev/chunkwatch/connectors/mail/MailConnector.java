package dev.chunkwatch.connectors.mail;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.AlertChange;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.GroupingPolicy;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.schemas.Setting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Mails one user's new incidents in one message, to that user or to a fixed address. */
public final class MailConnector implements Connector {
  /** Warnings are left out by default: most end by themselves, or precede a critical alert. */
  public static final Type TYPE =
      new Type(
          "mail",
          Severity.CRITICAL,
          Stream.of(
                  MailAddresses.SETTINGS,
                  SmtpSettings.SETTINGS,
                  List.<Setting<?>>of(GroupingPolicy.WAIT, GroupingPolicy.INTERVAL))
              .flatMap(List::stream)
              .toList(),
          MailConnector::new);

  /** Long enough for the tasks of one wave to die, and for their files to be checked. */
  private static final Duration DEFAULT_WAIT = Duration.ofMinutes(2);

  private static final Duration DEFAULT_INTERVAL = Duration.ofMinutes(30);

  private final MailAddresses addresses;
  private final SmtpSettings server;
  private final GroupingPolicy grouping;

  private MailConnector(DestinationSettings settings) {
    server = SmtpSettings.of(settings);
    addresses = new MailAddresses(settings);
    grouping =
        new GroupingPolicy(
            GroupingPolicy.Unit.USER,
            settings.getOr(GroupingPolicy.WAIT, DEFAULT_WAIT),
            settings.getOr(GroupingPolicy.INTERVAL, DEFAULT_INTERVAL));
  }

  @Override
  public Optional<GroupingPolicy> grouping() {
    return Optional.of(grouping);
  }

  @Override
  public boolean accepts(Alert alert) {
    return alert.getUser() != null || !addresses.isForOwners();
  }

  @Override
  public void send(Notification notification) throws DeliveryException {
    List<Alert> alerts = notification.changes().stream().map(AlertChange::after).toList();
    MailText text = new MailText(alerts);
    String to = addresses.recipient(alerts.get(0).getUser());
    new SmtpClient(server)
        .send(
            new SmtpClient.Mail(
                notification.id(), addresses.sender(), to, text.subject(), text.body()));
  }
}
