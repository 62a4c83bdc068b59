package dev.chunkwatch.connectors.destination;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.Connector;
import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.Notification;
import dev.chunkwatch.connectors.mail.MailAddresses;
import dev.chunkwatch.connectors.services.ConnectorTypes;
import dev.chunkwatch.connectors.services.HttpEndpoint;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The destinations that the settings {@code notify.NAME.KEY} describe. */
public final class AlertDestinations {

  private static final Setting<Connector.Type> TYPE =
      new Setting<>("type", "", AlertDestinations::parseType);
  private static final Setting<Duration> CATCH_UP = DestinationSettings.duration("catch-up", "1h");

  private final List<AlertDestination> all = new ArrayList<>();

  /**
   * Checks that each destination's settings are complete and consistent, and contacts none.
   *
   * @param files reads a file that holds a secret
   * @throws IllegalArgumentException with one line that names the key, and no secret
   */
  public AlertDestinations(Settings settings, Function<Path, String> files) {
    Map<String, Map<String, String>> byName = new TreeMap<>();
    settings
        .given()
        .forEach(
            (key, text) -> {
              if (key.startsWith(DestinationSettings.PREFIX)) {
                int dot = key.lastIndexOf('.');
                byName
                    .computeIfAbsent(
                        key.substring(DestinationSettings.PREFIX.length(), dot),
                        name -> new TreeMap<>())
                    .put(key.substring(dot + 1), text);
              }
            });
    byName.forEach((name, given) -> all.addAll(open(name, given, files)));
  }

  /** Every setting that a destination of this name may have, whatever its type. */
  public static List<Setting<?>> settingsOf(String name) {
    Map<String, Setting<?>> byKey = new LinkedHashMap<>();
    for (Setting<?> setting :
        ConnectorTypes.ALL.stream().flatMap(AlertDestinations::settingsOf).toList()) {
      String key = DestinationSettings.PREFIX + name + "." + setting.key();
      byKey.putIfAbsent(key, new Setting<>(key, setting.defaultValue(), setting.parser()));
    }
    return List.copyOf(byKey.values());
  }

  /**
   * Sends a test alert once, whatever the routes, to those with these names or else to all.
   *
   * @return by name, why it did not arrive, or empty if it did
   * @throws IllegalArgumentException if no destination has one of the names
   */
  public Map<String, Optional<String>> test(
      Collection<String> names, Severity severity, String user, String host)
      throws InterruptedException {
    for (String name : names) {
      if (all.stream().noneMatch(destination -> destination.hasName(name))) {
        throw new IllegalArgumentException(
            "there is no destination '%s', only %s"
                .formatted(name, all.stream().map(AlertDestination::name).collect(joining(", "))));
      }
    }
    Notification notification = Notification.test(severity, user, host);
    Map<String, Optional<String>> failures = new LinkedHashMap<>();
    for (AlertDestination destination : all) {
      if (names.isEmpty() || names.stream().anyMatch(destination::hasName)) {
        try {
          destination.connector().send(notification);
          failures.put(destination.name(), Optional.empty());
        } catch (DeliveryException e) {
          failures.put(destination.name(), Optional.of(e.reason()));
        }
      }
    }
    return failures;
  }

  public List<AlertDestination> all() {
    return all;
  }

  /**
   * Each of several URLs or recipients is a destination of its own, so that none delays another.
   */
  private static List<AlertDestination> open(
      String name, Map<String, String> given, Function<Path, String> files) {
    DestinationSettings settings = new DestinationSettings(name, given, files);
    Connector.Type type = settings.get(TYPE);
    for (String key : given.keySet()) {
      if (settingsOf(type).noneMatch(setting -> setting.key().equals(key))) {
        throw settings.invalid(key, "a destination of type " + type.name() + " does not take it");
      }
    }
    boolean isMail = settings.has(MailAddresses.TO);
    Setting<?> list = isMail ? MailAddresses.TO : HttpEndpoint.URL;
    List<?> each =
        isMail
            ? settings.get(MailAddresses.TO)
            : settings.optionalSecret(HttpEndpoint.URL).orElse(List.of());
    if (each.size() < 2) {
      return List.of(open(name, type, settings));
    }
    return IntStream.range(0, each.size())
        .mapToObj(
            i -> open(name + "." + (i + 1), type, settings.with(list, each.get(i).toString())))
        .toList();
  }

  private static AlertDestination open(
      String name, Connector.Type type, DestinationSettings settings) {
    return new AlertDestination(
        name,
        AlertRoute.of(settings, type.defaultSeverity()),
        settings.get(CATCH_UP),
        type.factory().apply(settings));
  }

  private static Stream<Setting<?>> settingsOf(Connector.Type type) {
    return Stream.of(List.<Setting<?>>of(TYPE, CATCH_UP), AlertRoute.SETTINGS, type.settings())
        .flatMap(List::stream);
  }

  private static Connector.Type parseType(String text) {
    String names = ConnectorTypes.ALL.stream().map(Connector.Type::name).collect(joining(", "));
    return ConnectorTypes.ALL.stream()
        .filter(type -> type.name().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("it is none of " + names));
  }
}
