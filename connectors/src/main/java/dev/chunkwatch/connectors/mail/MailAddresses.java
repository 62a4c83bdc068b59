package dev.chunkwatch.connectors.mail;

import dev.chunkwatch.connectors.api.DeliveryException;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.connectors.api.SafeText;
import dev.chunkwatch.schemas.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sender and the one recipient of a destination: a fixed address, or each alert's owner. */
public final class MailAddresses {
  private static final String OWNER = "owner";

  private static final String DOMAIN_SYNTAX = "[A-Za-z0-9-]++(\\.[A-Za-z0-9-]++)*+";

  /** Stricter than a mailbox's name, since {@code %} and {@code !} can route mail elsewhere. */
  private static final Pattern USER = Pattern.compile("\\w[\\w-]*+(\\.[\\w-]++)*+");

  private static final Pattern ADDRESS =
      Pattern.compile("[\\w'+=-]++(\\.[\\w'+=-]++)*+@" + DOMAIN_SYNTAX);

  public static final Setting<List<String>> TO = new Setting<>("to", OWNER, MailAddresses::parseTo);
  private static final Setting<String> FROM =
      new Setting<>("from", "", MailAddresses::parseAddress);
  private static final Setting<String> DOMAIN =
      new Setting<>("domain", "", MailAddresses::parseDomain);
  private static final Setting<Path> FILE = DestinationSettings.path("addresses-file");

  static final List<Setting<?>> SETTINGS = List.of(TO, FROM, DOMAIN, FILE);

  private final String to;
  private final String sender;
  private final @Nullable String domain;
  private final @Nullable Path file;

  MailAddresses(DestinationSettings settings) {
    to = settings.get(TO).get(0);
    domain = settings.has(DOMAIN) ? settings.get(DOMAIN) : null;
    file = settings.has(FILE) ? settings.get(FILE) : null;
    if (isForOwners() && domain == null && file == null) {
      throw settings.invalid(
          DOMAIN.key(), "it is missing; give it or addresses-file, or addresses in to");
    }
    sender = domain == null ? settings.get(FROM) : settings.getOr(FROM, "chunkwatch@" + domain);
    try {
      listed();
    } catch (DeliveryException e) {
      throw settings.invalid(FILE.key(), e.reason());
    }
  }

  boolean isForOwners() {
    return to.equals(OWNER);
  }

  String sender() {
    return sender;
  }

  String recipient(@Nullable String user) throws DeliveryException {
    if (!isForOwners()) {
      return to;
    }
    String listed = listed().get(user);
    if (listed != null) {
      return listed;
    } else if (user != null && domain != null && USER.matcher(user).matches()) {
      return user + "@" + domain;
    }
    throw DeliveryException.deferral(
        "the user '%s' has no address; add one to addresses-file"
            .formatted(SafeText.escape(String.valueOf(user))));
  }

  /** Reads the file for each message, so that a new user needs no restart. */
  private Map<String, String> listed() throws DeliveryException {
    Map<String, String> byUser = new HashMap<>();
    List<String> lines;
    try {
      lines = file == null ? List.of() : Files.readAllLines(file);
    } catch (IOException e) {
      throw DeliveryException.outage(file + " is missing, unreadable or not UTF-8");
    }
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).strip();
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] words = line.split("\\s+(?=\\S+$)", 2);
      if (words.length != 2 || !ADDRESS.matcher(words[1]).matches()) {
        throw DeliveryException.outage(
            "line %d of %s is not a user's name and an address".formatted(i + 1, file));
      }
      byUser.put(words[0], words[1]);
    }
    return byUser;
  }

  private static List<String> parseTo(String text) {
    return Stream.of(text.strip().split("[,\\s]+", -1))
        .map(word -> word.equals(OWNER) ? word : parseAddress(word))
        .distinct()
        .toList();
  }

  private static String parseAddress(String text) {
    if (!ADDRESS.matcher(text).matches()) {
      throw new IllegalArgumentException("it is not an address such as name@example.org");
    }
    return text;
  }

  private static String parseDomain(String text) {
    if (!text.matches(DOMAIN_SYNTAX)) {
      throw new IllegalArgumentException("it is not a domain such as example.org");
    }
    return text;
  }
}
