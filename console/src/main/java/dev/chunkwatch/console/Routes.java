package dev.chunkwatch.console;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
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
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.files.FileQueries;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.status.GateSummary;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The console's pages, and its JSON API over the same answers. */
record Routes(LiveSite site, TimelineLoader timelines) {
  private static final Logger LOG = LoggerFactory.getLogger(Routes.class);
  private static final String HTML = "text/html; charset=utf-8";

  /** A page fills in later, but a script asks only once. */
  private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(1);

  private static final Duration API_TIMEOUT = Duration.ofSeconds(30);
  private static final int ALERTS_ON_A_JOB_PAGE = 5;

  private interface Answer<T> {
    T to(ListQuery query, ListingSnapshot lists) throws InterruptedException;
  }

  record JobDetail(@JsonUnwrapped JobRow job, GateSummary gate) {}

  record TargetDetail(
      TargetRow target, List<Alert> alerts, @Nullable Verdict verdict, NextStep next) {}

  void addTo(RoutesConfig routes) {
    page(routes, "/", (query, lists) -> OverviewPage.of(lists.overview(), site.health()));
    page(routes, "/alerts", (query, lists) -> ListPages.alerts(query, lists.alerts(query)));
    page(routes, "/jobs", (query, lists) -> ListPages.jobs(query, lists.jobs(query)));
    page(routes, "/targets", (query, lists) -> ListPages.targets(query, lists.targets(query)));
    page(routes, "/health", (query, lists) -> ListPages.health(query, site.health()));
    page(routes, "/job", this::jobPage);
    page(routes, "/target", this::targetPage);

    api(routes, "overview", (query, lists) -> lists.overview());
    api(routes, "alerts", (query, lists) -> lists.alerts(query));
    api(routes, "jobs", (query, lists) -> lists.jobs(query));
    api(routes, "targets", (query, lists) -> lists.targets(query));
    api(routes, "health", (query, lists) -> site.health());
    api(routes, "job", this::jobDetail);
    api(routes, "target", this::targetDetail);
    api(routes, "timeline", this::timeline);
    routes.post("/api/acknowledge", this::acknowledge);
    routes.post("/api/revalidate", this::revalidate);

    routes.exception(HttpResponseException.class, (e, request) -> refuse(request, e));
    routes.exception(Exception.class, (e, request) -> refuse(request, statusOf(e)));
  }

  /** The first value of each parameter but the token, which must not appear in any link. */
  static ListQuery query(Context request) {
    Map<String, String> first = new HashMap<>();
    request
        .queryParamMap()
        .forEach((name, values) -> first.put(name, values.isEmpty() ? "" : values.get(0)));
    first.remove("token");
    return new ListQuery(first);
  }

  private void page(RoutesConfig routes, String path, Answer<Content> answer) {
    routes.get(path, request -> show(request, answer.to(query(request), site.lists())));
  }

  private void api(RoutesConfig routes, String name, Answer<Object> answer) {
    routes.get(
        "/api/" + name,
        request -> {
          Freshness freshness = requireLoaded();
          Object data = answer.to(query(request), site.lists());
          send(request, Map.of("freshness", freshness, "data", data));
        });
  }

  private Content jobPage(ListQuery query, ListingSnapshot lists) throws InterruptedException {
    JobRow job = job(query, "name", lists);
    return JobPage.of(
        job,
        site.gate(job.id()),
        query,
        lists.alerts(ListQuery.ALL.withJob("job", job.id()).with("size", ALERTS_ON_A_JOB_PAGE)),
        lists.targets(query.withJob("job", job.id())),
        timelines.timeline(job, PAGE_TIMEOUT));
  }

  private Content targetPage(ListQuery query, ListingSnapshot lists) throws InterruptedException {
    TargetRow row = target(query.required("key"), lists);
    List<Alert> alerts = lists.alertsOf(row.target().key());
    return TargetPage.of(
        row, alerts, verdict(row), timelines.timeline(row.target(), alerts, PAGE_TIMEOUT));
  }

  private Loaded<Verdict> verdict(TargetRow row) {
    try {
      return new Loaded<>(site.verdict(row.target().key()).orElse(null), null);
    } catch (QueryException e) {
      return new Loaded<>(null, e.getMessage());
    }
  }

  private JobDetail jobDetail(ListQuery query, ListingSnapshot lists) {
    JobRow job = job(query, "name", lists);
    return new JobDetail(job, site.gate(job.id()));
  }

  private TargetDetail targetDetail(ListQuery query, ListingSnapshot lists) {
    TargetRow row = target(query.required("key"), lists);
    Verdict verdict =
        row.target().verdict() == null ? null : site.verdict(row.target().key()).orElse(null);
    List<Alert> alerts = lists.alertsOf(row.target().key());
    return new TargetDetail(row, alerts, verdict, NextStep.of(row.target(), alerts, verdict));
  }

  private TimelineView timeline(ListQuery query, ListingSnapshot lists)
      throws InterruptedException {
    String key = query.get("key");
    return value(
        key.isEmpty()
            ? timelines.timeline(job(query, "job", lists), API_TIMEOUT)
            : timelines.timeline(target(key, lists).target(), lists.alertsOf(key), API_TIMEOUT));
  }

  private void acknowledge(Context request) throws InterruptedException {
    JsonNode body = ApiJson.read(request.body());
    requireLoaded();
    AlertQueries alerts = new AlertQueries(site.records());
    List<Alert> named;
    try (var found = alerts.openNamed(List.of(text(body, "id")))) {
      named = found.values();
    }
    List<Alert> firing = named.stream().filter(AlertQueries::isFiring).toList();
    if (firing.isEmpty()) {
      throw named.isEmpty()
          ? new NotFoundResponse("no alert or incident has this id")
          : new ConflictResponse("it has resolved already");
    }
    try {
      alerts.acknowledge(firing, text(body, "by"), body.path("note").asText(""));
    } catch (IllegalArgumentException e) {
      throw new BadRequestResponse(String.valueOf(e.getMessage()));
    }
    send(request.status(202), Map.of("alerts", firing.stream().map(Alert::getId).toList()));
  }

  private void revalidate(Context request) throws InterruptedException {
    String key = text(ApiJson.read(request.body()), "key");
    requireLoaded();
    if (target(key, site.lists()).target().removed()) {
      throw new ConflictResponse("it was deleted or renamed away");
    }
    String id = new FileQueries(site.records()).requestVerdict(key);
    send(request.status(202), Map.of("request", id));
  }

  private Freshness requireLoaded() {
    Freshness freshness = site.freshness();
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

  private static JobRow job(ListQuery query, String parameter, ListingSnapshot lists) {
    String name = query.required(parameter);
    return lists
        .job(query.job(parameter))
        .orElseThrow(() -> new NotFoundResponse("no job named '" + name + "' is known"));
  }

  private static TargetRow target(String key, ListingSnapshot lists) {
    return lists
        .target(key)
        .orElseThrow(() -> new NotFoundResponse("no target has the key '" + key + "'"));
  }

  private static String text(JsonNode body, String field) {
    if (!body.path(field).isTextual()) {
      throw new BadRequestResponse("the body needs the text " + field);
    }
    return body.get(field).asText();
  }

  private static HttpResponseException statusOf(Exception error) {
    if (error instanceof ListQuery.Invalid) {
      return new BadRequestResponse(String.valueOf(error.getMessage()));
    } else if (error instanceof QueryException) {
      return new ServiceUnavailableResponse(String.valueOf(error.getMessage()));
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
    request.contentType(HTML).result(PageLayout.around(content, site.freshness(), site.health()));
  }

  private static void send(Context request, Object value) {
    request.contentType("application/json; charset=utf-8").result(ApiJson.write(value));
  }
}
