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
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.advice.NextStep;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.JobRow;
import dev.chunkwatch.queries.listing.ListQuery;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.queries.listing.SiteView;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.queries.listing.TargetRow;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.status.GateSummary;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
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
record Routes(LiveSite live, TimelineLoader timelines) {
  private static final Logger LOG = LoggerFactory.getLogger(Routes.class);
  private static final String HTML = "text/html; charset=utf-8";

  /** A page fills in later, but a script asks only once. */
  private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(1);

  private static final Duration API_TIMEOUT = Duration.ofSeconds(30);
  private static final int ALERTS_ON_A_JOB_PAGE = 5;

  private interface Answer<T> {
    T to(ListQuery query, SiteView site) throws InterruptedException;
  }

  private interface Action {
    Object take(Actions actions) throws InterruptedException;
  }

  record JobDetail(@JsonUnwrapped JobRow job, GateSummary gate) {}

  record TargetDetail(
      TargetRow target, List<Alert> alerts, @Nullable Verdict verdict, NextStep next) {}

  void addTo(RoutesConfig routes) {
    page(routes, "/", Routes::overviewPage);
    page(routes, "/alerts", (query, site) -> ListPages.alerts(query, site.lists().alerts(query)));
    page(routes, "/jobs", (query, site) -> ListPages.jobs(query, site.lists().jobs(query)));
    page(routes, "/targets", (query, site) -> ListPages.targets(query, site.lists()));
    page(routes, "/health", (query, site) -> ListPages.health(query, health(site)));
    page(routes, "/job", this::jobPage);
    page(routes, "/target", this::targetPage);

    api(routes, "overview", List.of(), (query, site) -> site.lists().overview());
    api(
        routes,
        "alerts",
        ListingSnapshot.ALERT_PARAMETERS,
        (query, site) -> site.lists().alerts(query));
    api(
        routes,
        "report",
        ListingSnapshot.REPORT_PARAMETERS,
        (query, site) -> site.lists().report(query));
    api(routes, "jobs", ListingSnapshot.JOB_PARAMETERS, (query, site) -> site.lists().jobs(query));
    api(
        routes,
        "targets",
        ListingSnapshot.TARGET_PARAMETERS,
        (query, site) -> site.lists().targets(query));
    api(routes, "health", List.of(), (query, site) -> health(site));
    api(routes, "job", List.of("name", "user", "cluster"), this::jobDetail);
    api(routes, "target", List.of("key"), this::targetDetail);
    api(routes, "timeline", List.of("job", "user", "cluster", "key"), this::timeline);
    action(routes, "acknowledge", Actions.ALERT_FIELDS, Actions::acknowledge);
    action(routes, "resolve", Actions.ALERT_FIELDS, Actions::resolve);
    action(routes, "revalidate", List.of("key"), Actions::revalidate);

    routes.exception(HttpResponseException.class, (e, request) -> refuse(request, e));
    routes.exception(Exception.class, (e, request) -> refuse(request, statusOf(e)));
  }

  /** The first value of each parameter but the token, which must not appear in any link. */
  private static ListQuery query(Context request) {
    Map<String, String> first = new HashMap<>();
    request
        .queryParamMap()
        .forEach((name, values) -> first.put(name, values.isEmpty() ? "" : values.get(0)));
    first.remove("token");
    return new ListQuery(first);
  }

  /** The only way from a request to the site's records. */
  private SiteView view(Context request) {
    return live.viewOf(TokenCheck.viewer(request).orElseThrow());
  }

  private void page(RoutesConfig routes, String path, Answer<Content> answer) {
    routes.get(path, request -> show(request, answer.to(query(request), view(request))));
  }

  private void api(RoutesConfig routes, String name, List<String> known, Answer<Object> answer) {
    routes.get(
        "/api/" + name,
        request -> {
          KnownNames.requireParameters(request, known);
          Freshness freshness = requireLoaded();
          Object data = answer.to(query(request), view(request));
          send(request, Map.of("freshness", freshness, "data", data));
        });
  }

  private void action(RoutesConfig routes, String name, List<String> fields, Action action) {
    routes.post(
        "/api/" + name,
        request -> {
          KnownNames.requireParameters(request, List.of());
          JsonNode body = ApiJson.read(request.body());
          KnownNames.requireFields(body, fields);
          requireLoaded();
          Object answer = action.take(new Actions(view(request), body));
          send(request.status(202), answer);
        });
  }

  private static Content overviewPage(ListQuery query, SiteView site) {
    return OverviewPage.of(
        site.lists().overview(), site.viewer().operator() ? site.health() : null);
  }

  private static SystemHealth health(SiteView site) {
    requireOperator(site.viewer());
    return site.health();
  }

  static void requireOperator(Viewer viewer) {
    if (!viewer.operator()) {
      throw new ForbiddenResponse("the health of the services is for operators only");
    }
  }

  private Content jobPage(ListQuery query, SiteView site) throws InterruptedException {
    ListingSnapshot lists = site.lists();
    JobRow job = job(query, "name", lists);
    return JobPage.of(
        job,
        site.gate(job.id()),
        query,
        lists.alerts(ListQuery.ALL.withJob("job", job.id()).with("size", ALERTS_ON_A_JOB_PAGE)),
        lists.targets(query.withJob("job", job.id())),
        timelines.timeline(site, job, PAGE_TIMEOUT));
  }

  private Content targetPage(ListQuery query, SiteView site) throws InterruptedException {
    ListingSnapshot lists = site.lists();
    TargetRow row = target(query.required("key"), lists);
    List<Alert> alerts = lists.alertsOf(row.target().key());
    return TargetPage.of(
        row,
        alerts,
        verdict(row, site),
        timelines.timeline(site, row.target(), alerts, PAGE_TIMEOUT));
  }

  private Loaded<Verdict> verdict(TargetRow row, SiteView site) {
    try {
      if (!site.owns(row.target().jobId())) {
        return new Loaded<>(null, "no job of yours wrote it");
      }
      return new Loaded<>(site.verdict(row.target().key()).orElse(null), null);
    } catch (QueryException e) {
      return new Loaded<>(null, e.getMessage());
    }
  }

  private JobDetail jobDetail(ListQuery query, SiteView site) {
    ListingSnapshot lists = site.lists();
    JobRow job = job(query, "name", lists);
    return new JobDetail(job, site.gate(job.id()));
  }

  private TargetDetail targetDetail(ListQuery query, SiteView site) {
    ListingSnapshot lists = site.lists();
    TargetRow row = target(query.required("key"), lists);
    Verdict verdict =
        row.target().verdict() == null ? null : site.verdict(row.target().key()).orElse(null);
    List<Alert> alerts = lists.alertsOf(row.target().key());
    return new TargetDetail(row, alerts, verdict, NextStep.of(row.target(), alerts, verdict));
  }

  private TimelineView timeline(ListQuery query, SiteView site) throws InterruptedException {
    ListingSnapshot lists = site.lists();
    String key = query.get("key");
    return value(
        key.isEmpty()
            ? timelines.timeline(site, job(query, "job", lists), API_TIMEOUT)
            : timelines.timeline(
                site, target(key, lists).target(), lists.alertsOf(key), API_TIMEOUT));
  }

  private Freshness requireLoaded() {
    Freshness freshness = live.freshness();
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

  static TargetRow target(String key, ListingSnapshot lists) {
    return lists
        .target(key)
        .orElseThrow(() -> new NotFoundResponse("no target has the key '" + key + "'"));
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
    if (request.status() == HttpStatus.UNAUTHORIZED) {
      request.header("WWW-Authenticate", "Bearer realm=\"chunkwatch\"");
    }
    if (!TokenCheck.isPage(request) || request.status() == HttpStatus.TOO_MANY_REQUESTS) {
      String hint = request.status() == HttpStatus.NOT_FOUND ? live.history().hintOnUnknown() : "";
      send(request, Map.of("error", why + hint));
    } else if (TokenCheck.viewer(request).isEmpty()) {
      request.contentType(HTML).result(PageLayout.signIn(why));
    } else {
      show(request, PageLayout.error(request.status().getMessage(), why));
    }
  }

  private void show(Context request, Content content) {
    SiteView site = view(request);
    request
        .contentType(HTML)
        .result(PageLayout.around(content, live.freshness(), site.health(), site.viewer()));
  }

  private static void send(Context request, Object value) {
    request.contentType("application/json; charset=utf-8").result(ApiJson.write(value));
  }
}
