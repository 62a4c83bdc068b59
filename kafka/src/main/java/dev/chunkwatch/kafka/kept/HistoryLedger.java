package dev.chunkwatch.kafka.kept;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * A data folder's limits and what they have cost, as its {@code history.properties} has them. The
 * stack writes it before it drops anything, and whoever answers a user reads it.
 */
public final class HistoryLedger {
  public static final Setting<Long> MAX_SIZE =
      new Setting<>("stack.max-size", "1GiB", HistoryLedger::parseMaxSize);

  private static final long SMALLEST_CAP = 64L << 20;
  private static final String FILE = "history.properties";
  private static final String EXCESS = "needed-size";
  private static final String SETTLED_STATE = "state-after-forgetting";

  private final Properties stored = new Properties();

  /** The kinds of history that are dropped separately. */
  public enum Kind {
    /** What {@code replay} and {@code salvage} read. */
    EVENTS,
    /** Jobs and targets, with their verdicts and digests. */
    STATE,
    /** Resolved alerts. */
    ALERTS;

    private String key(String field) {
      return name().toLowerCase(Locale.ROOT) + "." + field;
    }
  }

  /** The ledger of a cluster, and of a folder that has dropped nothing. */
  public HistoryLedger() {}

  /** Empty unless this is an embedded stack. */
  public static HistoryLedger of(KafkaCluster kafka) {
    return kafka.dataFolder().map(HistoryLedger::read).orElseGet(HistoryLedger::new);
  }

  public static boolean isIn(Path folder) {
    return Files.exists(folder.resolve(FILE));
  }

  public static HistoryLedger read(Path dataFolder) {
    HistoryLedger ledger = new HistoryLedger();
    try (Reader in = Files.newBufferedReader(dataFolder.resolve(FILE))) {
      ledger.stored.load(in);
      return ledger;
    } catch (NoSuchFileException e) {
      return ledger;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void write(Path dataFolder) throws IOException {
    String text = stored.entrySet().stream().map(entry -> entry + "\n").sorted().collect(joining());
    DurableFile.write(dataFolder.resolve(FILE), text.getBytes(UTF_8));
  }

  /** In bytes; 0 for none. Empty before the first start. */
  public Optional<Long> maxSize() {
    return number(MAX_SIZE.key());
  }

  public void setMaxSize(long bytes) {
    if (!maxSize().equals(Optional.of(bytes))) {
      stored.setProperty(MAX_SIZE.key(), Long.toString(bytes));
      setNeededSize(0);
      setStateAfterForgetting(0);
    }
  }

  /** In milliseconds; negative for no limit. Empty before the first start. */
  public Optional<Long> retention() {
    return number(Topics.HISTORY.key());
  }

  public void setRetention(long millis) {
    stored.setProperty(Topics.HISTORY.key(), Long.toString(millis));
  }

  /** The folder's size once all that may go had gone, if that was over the cap; else 0. */
  public long neededSize() {
    return number(EXCESS).orElse(0L);
  }

  public void setNeededSize(long bytes) {
    stored.setProperty(EXCESS, Long.toString(bytes));
  }

  /** The state's size after enough was forgotten, which RocksDB may be slow to show; else 0. */
  public long stateAfterForgetting() {
    return number(SETTLED_STATE).orElse(0L);
  }

  public void setStateAfterForgetting(long bytes) {
    stored.setProperty(SETTLED_STATE, Long.toString(bytes));
  }

  /** Notes that history of a kind is dropped up to a time, because of a setting. */
  public void noteDropped(Kind kind, Instant before, Setting<?> limit) {
    if (keptSince(kind).filter(before::isBefore).isEmpty()) {
      // Rounded up, so that all after the time that users see is there.
      Instant since = before.plusMillis(999).truncatedTo(ChronoUnit.SECONDS);
      stored.setProperty(kind.key("kept-since"), since.toString());
      stored.setProperty(kind.key("dropped-for"), limit.key());
    }
  }

  /** The time from which all history of these kinds is there. Empty if none was ever dropped. */
  public Optional<Instant> keptSince(Kind... kinds) {
    return mostDropped(kinds).map(this::since);
  }

  /** A sentence for the user, if history of one of these kinds is gone. */
  public Optional<String> loss(Kind... kinds) {
    return mostDropped(kinds)
        .map(
            kind ->
                "%s before %s %s been dropped, except what firing alerts and running jobs need; to keep more, raise %s."
                    .formatted(
                        kind == Kind.ALERTS ? "Alerts from" : "History from",
                        since(kind),
                        kind == Kind.ALERTS ? "have" : "has",
                        stored.getProperty(kind.key("dropped-for"))));
  }

  /** Why a job or target may be unknown, to append to a message that says it is. May be empty. */
  public String hintOnUnknown() {
    return loss(Kind.STATE).map(sentence -> ". " + sentence).orElse("");
  }

  /** A sentence for the user, if what must be kept does not fit under the cap. */
  public Optional<String> excess() {
    return neededSize() == 0
        ? Optional.empty()
        : Optional.of(
            ("The data folder holds %s, which is over its cap of %s, since firing alerts and"
                    + " running jobs need it; resolve the alerts, or raise %s.")
                .formatted(
                    Units.bytes(neededSize()), Units.bytes(maxSize().orElse(0L)), MAX_SIZE.key()));
  }

  /** The {@link #loss} of these kinds, and the {@link #excess}. */
  public List<String> notes(Kind... kinds) {
    return Stream.of(loss(kinds), excess()).flatMap(Optional::stream).toList();
  }

  private Optional<Kind> mostDropped(Kind... kinds) {
    return Stream.of(kinds)
        .filter(kind -> stored.containsKey(kind.key("kept-since")))
        .max(Comparator.comparing(this::since));
  }

  private Instant since(Kind kind) {
    return Instant.parse(stored.getProperty(kind.key("kept-since")));
  }

  private Optional<Long> number(String key) {
    return Optional.ofNullable(stored.getProperty(key)).map(Long::valueOf);
  }

  private static long parseMaxSize(String text) {
    long bytes = Units.parseBytes(text);
    if (bytes != 0 && bytes < SMALLEST_CAP) {
      throw new IllegalArgumentException(
          "'" + text + "' is less than a stack needs; give 64MiB or more, or 0 for no cap");
    }
    return bytes;
  }
}
