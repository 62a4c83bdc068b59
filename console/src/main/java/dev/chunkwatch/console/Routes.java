package dev.chunkwatch.console;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.pages.JobPage;
import dev.chunkwatch.console.pages.ListPages;
import dev.chunkwatch.console.pages.OverviewPage;
import dev.chunkwatch.console.pages.PageLayout;
import dev.chunkwatch.console.pages.PageLayout.Content;
import dev.chunkwatch.console.pages.TargetPage;
import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.console.timeline.TimelineLoader;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.advice.NextStep;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.queries.listing.SiteListing;
import dev.chunkwatch.queries.listing.TargetRow;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.ServiceUnavailableResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every page, and beside it the JSON of the same records. */
record Routes(SiteListing board, Feed feed, TimelineLoader archive, Actions actions) {
  private static final Logger LOG = LoggerFactory.getLogger(Routes.class);
  private static final String HTML = "text/html; charset=utf-8";

  /** A page fills in later, but a script asks only once. */
  private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(1);

  private static final Duration API_TIMEOUT = Duration.ofSeconds(30);
  private static final int ALERTS_ON_A_JOB_PAGE = 5;

  private interface Answer<T> {
    T to(ListQuery query, ListingSnapshot now) throws InterruptedException;
  }

  record TargetDetail(
      TargetRow target, List<Alert> alerts, @Nullable Verdict verdict, NextStep next) {}

  void addTo(RoutesConfig routes) {
    page(routes, "/", (query, now) -> OverviewPage.of(now.overview(), feed.checkup()));
    page(routes, "/alerts", (query, now) -> ListPages.alerts(query, now.alerts(query)));
    page(routes, "/jobs", (query, now) -> ListPages.jobs(query, now.jobs(query)));
    page(routes, "/targets", (query, now) -> ListPages.targets(query, now.targets(query)));
    page(routes, "/health", (query, now) -> ListPages.health(query, feed.checkup()));
    page(routes, "/job", this::jobPage);
    page(routes, "/target", this::targetPage);

    api(routes, "overview", (query, now) -> now.overview());
    api(routes, "alerts", (query, now) -> now.alerts(query));
    api(routes, "jobs", (query, now) -> now.jobs(query));
    api(routes, "targets", (query, now) -> now.targets(query));
    api(routes, "health", (query, now) -> feed.checkup());
    api(routes, "job", (query, now) -> job(query, "name", now));
    api(routes, "target", this::targetDetail);
    api(routes, "timeline", this::timeline);
    routes.post("/api/acknowledge", this::acknowledge);
    routes.post("/api/revalidate", this::revalidate);

    routes.exception(HttpResponseException.class, (e, request) -> refuse(request, e));
    routes.exception(Exception.class, (e, request) -> refuse(request, statusOf(e)));
  }

  /** The first value of each parameter but the token, which no link may carry on. */
  static ListQuery query(Context request) {
    Map<String, String> first = new HashMap<>();
    request
        .queryParamMap()
        .forEach((name, values) -> first.put(name, values.isEmpty() ? "" : values.get(0)));
    first.remove("token");
    return new ListQuery(first);
  }

  private void page(RoutesConfig routes, String path, Answer<Content> answer) {
    routes.get(path, request -> show(request, answer.to(query(request), board.snapshot())));
  }

  private void api(RoutesConfig routes, String name, Answer<Object> answer) {
    routes.get(
        "/api/" + name,
        request -> {
          Freshness freshness = loaded();
          Object data = answer.to(query(request), board.snapshot());
          send(request, Map.of("freshness", freshness, "data", data));
        });
  }

  private Content jobPage(ListQuery query, ListingSnapshot now) throws InterruptedException {
    JobRow job = job(query, "name", now);
    return JobPage.of(
        job,
        query,
        now.alerts(ListQuery.ALL.withJob("job", job.id()).with("size", ALERTS_ON_A_JOB_PAGE)),
        now.targets(query.withJob("job", job.id())),
        archive.history(job, PAGE_TIMEOUT));
  }

  private Content targetPage(ListQuery query, ListingSnapshot now) throws InterruptedException {
    TargetRow row = target(query.required("key"), now);
    List<Alert> alerts = now.alertsOf(row.target().key());
    return TargetPage.of(
        row,
        alerts,
        archive.verdict(row.target(), PAGE_TIMEOUT),
        archive.history(row.target(), alerts, PAGE_TIMEOUT));
  }

  private TargetDetail targetDetail(ListQuery query, ListingSnapshot now)
      throws InterruptedException {
    TargetRow row = target(query.required("key"), now);
    Verdict verdict =
        row.target().verdict() == null ? null : value(archive.verdict(row.target(), API_TIMEOUT));
    List<Alert> alerts = now.alertsOf(row.target().key());
    return new TargetDetail(row, alerts, verdict, NextStep.of(row.target(), alerts, verdict));
  }

  private TimelineView timeline(ListQuery query, ListingSnapshot now) throws InterruptedException {
    String key = query.get("key");
    return value(
        key.isEmpty()
            ? archive.history(job(query, "job", now), API_TIMEOUT)
            : archive.history(target(key, now).target(), now.alertsOf(key), API_TIMEOUT));
  }

  private void acknowledge(Context request) throws ExecutionException, InterruptedException {
    JsonNode body = ApiJson.read(request.body());
    loaded();
    List<Alert> named = board.snapshot().alertsNamed(text(body, "id"));
    List<Alert> firing = named.stream().filter(ListingSnapshot::fires).toList();
    if (firing.isEmpty()) {
      throw named.isEmpty()
          ? new NotFoundResponse("no alert or incident has this id")
          : new ConflictResponse("it has resolved already");
    }
    try {
      actions.acknowledge(firing, text(body, "by"), body.path("note").asText(""));
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
    send(request.status(202), Map.of("alerts", firing.stream().map(Alert::getId).toList()));
  }

  private void revalidate(Context request) throws ExecutionException, InterruptedException {
    String key = text(ApiJson.read(request.body()), "key");
    loaded();
    if (target(key, board.snapshot()).target().removed()) {
      throw new ConflictResponse("it was deleted or renamed away");
    }
    String id = actions.revalidate(key);
    send(request.status(202), Map.of("request", id));
  }

  private Freshness loaded() {
    Freshness freshness = feed.freshness();
    if (freshness.asOf() == null) {
      throw new ServiceUnavailableResponse(
          Objects.requireNonNullElse(freshness.problem(), "the topics are still being read"));
    }
    return freshness;
  }

  private static <T> T value(Loaded<T> loaded) {
    T value = loaded.value();
    if (value == null) {
      throw new ServiceUnavailableResponse(
          Objects.requireNonNullElse(loaded.problem(), "it is still being read; ask again"));
    }
    return value;
  }

  private static JobRow job(ListQuery query, String parameter, ListingSnapshot now) {
    String name = query.required(parameter);
    return now.job(query.job(parameter))
        .orElseThrow(() -> new NotFoundResponse("no job named '" + name + "' is known"));
  }

  private static TargetRow target(String key, ListingSnapshot now) {
    return now.target(key)
        .orElseThrow(() -> new NotFoundResponse("no target has the key '" + key + "'"));
  }

  private static String text(JsonNode body, String field) {
    if (!body.path(field).isTextual()) {
      throw new BadRequestResponse("the body needs the text " + field);
    }
    return body.get(field).asText();
  }

  private HttpResponseException statusOf(Exception error) {
    if (error instanceof ListQuery.Invalid) {
      return new BadRequestResponse(String.valueOf(error.getMessage()));
    } else if (error instanceof KafkaException || error instanceof ExecutionException) {
      return new ServiceUnavailableResponse(Feed.describe(actions.kafka(), error));
    }
    LOG.warn("the console could not answer", error);
    return new HttpResponseException(500, "the console failed; its log has the reason");
  }

  private void refuse(Context request, HttpResponseException refusal) {
    String why = String.valueOf(refusal.getMessage());
    request.status(refusal.getStatus());
    if (!TokenCheck.isPage(request)) {
      send(request, Map.of("error", why));
    } else if (request.status() == HttpStatus.UNAUTHORIZED) {
      request.contentType(HTML).result(PageLayout.signIn());
    } else {
      show(request, PageLayout.error(request.status().getMessage(), why));
    }
  }

  private void show(Context request, Content content) {
    request.contentType(HTML).result(PageLayout.around(content, feed.freshness(), feed.checkup()));
  }

  private static void send(Context request, Object value) {
    request.contentType("application/json; charset=utf-8").result(ApiJson.write(value));
  }
}
