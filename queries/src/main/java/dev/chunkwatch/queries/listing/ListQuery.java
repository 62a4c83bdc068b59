package dev.chunkwatch.queries.listing;

import static java.util.stream.Collectors.joining;

import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.queries.alerts.LossReport;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.time.Clock;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parameters of a URL. One that is empty, as a form sends it, is not there. */
public record ListQuery(Map<String, String> parameters) {
  public static final ListQuery ALL = new ListQuery(Map.of());

  private static final int DEFAULT_SIZE = 50;
  private static final int MAX_SIZE = 1000;
  private static final int MAX_WORDS = 16;

  /** A parameter has a value that it cannot have. */
  public static final class Invalid extends RuntimeException {
    private static final long serialVersionUID = 1;

    Invalid(String message) {
      super(message);
    }
  }

  /** The words of a search. Each must be somewhere, in any case. */
  record Words(List<Pattern> words) {
    boolean areIn(@Nullable String... texts) {
      for (Pattern word : words) {
        if (Arrays.stream(texts).noneMatch(text -> text != null && word.matcher(text).find())) {
          return false;
        }
      }
      return true;
    }
  }

  public ListQuery {
    parameters = new TreeMap<>(parameters);
    parameters.values().removeIf(String::isEmpty);
  }

  public String get(String name) {
    return parameters.getOrDefault(name, "");
  }

  public String required(String name) {
    if (get(name).isEmpty()) {
      throw new Invalid("the parameter " + name + " is missing");
    }
    return get(name);
  }

  public ListQuery with(String name, Object value) {
    Map<String, String> more = new TreeMap<>(parameters);
    more.put(name, value.toString());
    return new ListQuery(more);
  }

  /** With the parameters that find exactly this job, of which {@code name} takes its name. */
  public ListQuery withJob(String name, JobId job) {
    Map<String, String> more = new TreeMap<>(parameters);
    more.put(name, job.name());
    more.putAll(JobQuery.of(job).qualifiers());
    return new ListQuery(more);
  }

  /** The jobs that a parameter names, narrowed by {@code user} and {@code cluster}. */
  public JobQuery job(String name) {
    return new JobQuery(parameters.get(name), parameters.get("user"), parameters.get("cluster"));
  }

  JobQuery jobsOfAnyName() {
    return new JobQuery(null, parameters.get("user"), parameters.get("cluster"));
  }

  AlertFilter alertFilter() {
    return parsed(() -> new AlertFilter(parameters, "", Clock.system(ZoneId.systemDefault())));
  }

  LossReport.Grouping grouping() {
    return parsed(() -> LossReport.Grouping.parse("by", parameters.getOrDefault("by", "user")));
  }

  private static <T> T parsed(Supplier<T> parser) {
    try {
      return parser.get();
    } catch (IllegalArgumentException e) {
      throw new Invalid(String.valueOf(e.getMessage()));
    }
  }

  Words words() {
    int flags = Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE;
    return new Words(
        Pattern.compile("\\s+")
            .splitAsStream(get("q"))
            .filter(word -> !word.isEmpty())
            .limit(MAX_WORDS)
            .map(word -> Pattern.compile(word, flags))
            .toList());
  }

  <E extends Enum<E>> Predicate<@Nullable E> choice(String name, Class<E> type) {
    if (get(name).isEmpty()) {
      return value -> true;
    }
    List<E> all = List.of(type.getEnumConstants());
    for (E wanted : all) {
      if (AlertJson.word(wanted).equals(get(name))) {
        return wanted::equals;
      }
    }
    throw new Invalid(
        name + " is one of " + all.stream().map(AlertJson::word).collect(joining(", ")));
  }

  public <T> Page<T> page(List<T> all, Predicate<T> wanted) {
    return Page.of(
        all.stream().filter(wanted).toList(),
        number("page", 1, 999_999_999),
        number("size", DEFAULT_SIZE, MAX_SIZE));
  }

  private int number(String name, int defaultValue, int max) {
    String text = parameters.getOrDefault(name, Integer.toString(defaultValue));
    if (!text.matches("[1-9][0-9]{0,8}") || Integer.parseInt(text) > max) {
      throw new Invalid(name + " is a number from 1 to " + max);
    }
    return Integer.parseInt(text);
  }
}
