package dev.chunkwatch.connectors.services;

import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.mail.MailConnector;
import java.util.List;

/** The values that {@code notify.NAME.type} can have. */
public final class ConnectorTypes {
  /**
   * Add a new connector's {@code TYPE} here. A key is checked before the destination's type is
   * known, so two types that take the same key must share one {@code Setting} for it.
   */
  public static final List<Connector.Type> ALL =
      List.of(
          MailConnector.TYPE,
          AlertmanagerConnector.TYPE,
          SlackConnector.TYPE,
          WebhookConnector.TYPE,
          JsonLinesConnector.TYPE);

  private ConnectorTypes() {}
}
