package dev.chunkwatch.connectors.destination;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.connectors.api.DestinationSettings;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Setting;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Which alerts a destination gets: those that pass every filter. A missing field is empty text. */
public record AlertRoute(Severity minSeverity, Filter kind, Filter path, Filter job, Filter user) {
  private static final Setting<Severity> SEVERITY =
      new Setting<>(
          "severity",
          "warning",
          DestinationSettings.withoutQuoting(
              text -> Severity.valueOf(text.toUpperCase(Locale.ROOT)),
              "one of info, warning and critical: the lowest that is sent"));
  private static final Setting<Filter> KIND = new Setting<>("kind", "*", AlertRoute::parseKinds);
  private static final Setting<Filter> PATH = new Setting<>("path", "*", AlertRoute::parsePaths);
  private static final Setting<Filter> JOB = new Setting<>("job", "*", AlertRoute::parseNames);
  private static final Setting<Filter> USER = new Setting<>("user", "*", AlertRoute::parseNames);

  static final List<Setting<?>> SETTINGS = List.of(SEVERITY, KIND, PATH, JOB, USER);

  static AlertRoute of(DestinationSettings settings, Severity defaultValue) {
    return new AlertRoute(
        settings.getOr(SEVERITY, defaultValue),
        settings.get(KIND),
        settings.get(PATH),
        settings.get(JOB),
        settings.get(USER));
  }

  public boolean matches(Alert alert) {
    return alert.getSeverity().compareTo(minSeverity) >= 0
        && kind.passes(alert.getKind())
        && path.passes(Objects.toString(alert.getPath(), ""))
        && job.passes(Objects.toString(alert.getJob(), ""))
        && user.passes(Objects.toString(alert.getUser(), ""));
  }

  private static Filter parseNames(String text) {
    return Filter.of(terms(text), "");
  }

  private static Filter parseKinds(String text) {
    List<String> terms = terms(text);
    if (!terms.stream()
        .allMatch(term -> AlertKind.ids().stream().anyMatch(Filter.glob(term, "")))) {
      throw new IllegalArgumentException(
          "it names a kind that is none of " + String.join(", ", AlertKind.ids()));
    }
    return Filter.of(terms, "");
  }

  /** A folder stands for all that is below it. */
  private static Filter parsePaths(String text) {
    List<String> terms = terms(text);
    if (!terms.stream().allMatch(term -> term.matches("!?[/*].*"))) {
      throw new IllegalArgumentException("each pattern must start with / or *");
    }
    return Filter.of(terms.stream().map(term -> term.replaceFirst("/+$", "")).toList(), "(/.*)?");
  }

  private static List<String> terms(String text) {
    List<String> terms =
        Arrays.stream(text.split(","))
            .map(term -> term.strip().replaceFirst("^!\\s+", "!"))
            .filter(term -> !term.isEmpty())
            .toList();
    if (terms.isEmpty()) {
      throw new IllegalArgumentException("it is empty; * matches everything");
    }
    return terms;
  }

  /** Patterns with {@code *} and {@code ?}, of which those after {@code !} exclude. */
  record Filter(List<Predicate<String>> wanted, List<Predicate<String>> excluded) {
    static Filter of(List<String> terms, String suffixRegex) {
      return new Filter(
          terms.stream().filter(t -> !t.startsWith("!")).map(t -> glob(t, suffixRegex)).toList(),
          terms.stream().filter(t -> t.startsWith("!")).map(t -> glob(t, suffixRegex)).toList());
    }

    static Predicate<String> glob(String term, String suffixRegex) {
      String regex =
          term.replaceFirst("^!", "")
              .replaceAll("\\*+", "*")
              .codePoints()
              .mapToObj(c -> c == '*' ? ".*" : c == '?' ? "." : "\\x{%x}".formatted(c))
              .collect(joining());
      return Pattern.compile(regex + suffixRegex, Pattern.DOTALL).asMatchPredicate();
    }

    boolean passes(String text) {
      return (wanted.isEmpty() || wanted.stream().anyMatch(pattern -> pattern.test(text)))
          && excluded.stream().noneMatch(pattern -> pattern.test(text));
    }
  }
}
