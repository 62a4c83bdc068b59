package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Jobs that destroy finished data and exit 0, and reruns that look like them. Each case runs on the
 * job's own output, on an earlier job's, and on an unwatched program's.
 */
class LossesIT {
  private static final List<String> ORIGINS = List.of("own", "earlier", "unwatched");

  private final Site site = Site.shared();

  @Test
  void destroyingFinishedDataIsAnIncident() {
    Map<String, String> expected = new TreeMap<>();
    expect(
        expected,
        "critical read-back",
        "xarray_over_source.zarr xarray_v2_filled.zarr xarray_one_lazy_twice.zarr over_source.zarr"
            + " lazy_over_source.nc");
    expect(
        expected,
        "critical lost-values",
        "unwritten.zarr unwritten.h5 unwritten_moved.zarr unwritten_moved.h5 unwritten_swapped.zarr"
            + " unwritten_swapped.h5 unwritten_variable.nc xarray_never_computed.zarr");
    expect(
        expected,
        "critical failed-save",
        "caught.h5 caught.nc xarray_caught.zarr xarray_caught_later.zarr died.h5 died_moved.h5");
    expect(expected, "critical cut", "killed_tagged.h5");
    expect(expected, "warning coordinate-changed", "xarray_flipped.zarr");
    // Whether a job read a store that it made itself cannot be told, so this is a template.
    expected.remove("own/xarray_never_computed.zarr");
    expected.put("earlier/flipped.nc", "warning coordinate-changed");

    Settled job = change(Python.CURRENT, "losses", casesOf(expected));

    assertThat(losses(job)).isEqualTo(expected);
    assertThat(job.status()).isEqualTo(1);
    assertThat(firing(job.alerts(), "incomplete-output")).contains("own/caught.nc");
    assertThat(firing(site.alerts("losses-earlier"), "missing-close"))
        .containsExactly("earlier/killed_tagged.h5");
  }

  @Test
  void rerunsThatLookLikeLossesAreSilent() {
    Settled job =
        change(
            Python.CURRENT,
            "reruns",
            "shorter.zarr shorter.h5 all_fill.zarr all_fill.h5 template.zarr template.h5"
                + " template_moved.zarr template_moved.h5 xarray_template.zarr dropped.zarr"
                + " dropped.h5 xarray_dropped.zarr xarray_loaded_first.zarr summed.zarr"
                + " xarray_appended.zarr xarray_relabelled.zarr appended.nc"
                + " saved_while_handling.nc lazy_over_deleted.nc array_cleaned.zarr"
                + " array_unlinked.zarr store_cleaned_in_two_steps.zarr refilled.zarr");

    // The origins of a case get the same values.
    assertThat(job.kinds()).as("%s", job.alerts()).isSubsetOf("duplicate-output");
    assertThat(job.status()).isZero();
  }

  @Test
  void holesThatAJobLeavesInAGoodStoreFailItsGate() {
    Settled job =
        change(
            Python.CURRENT,
            "holes",
            "xarray_append_caught.zarr chunks_cleaned.zarr chunks_unlinked.zarr metadata_cleaned.zarr");

    assertThat(firing(job.alerts(), "incomplete-output"))
        .contains("own/xarray_append_caught.zarr", "earlier/xarray_append_caught.zarr");
    assertThat(firing(job.alerts(), "content-mismatch"))
        .containsExactlyInAnyOrder(
            "own/chunks_cleaned.zarr",
            "earlier/chunks_cleaned.zarr",
            "own/chunks_unlinked.zarr",
            "earlier/chunks_unlinked.zarr");
    assertThat(job.words()).containsEntry("metadata_cleaned.zarr", "incomplete");
    assertThat(job.status()).isEqualTo(1);
  }

  @Test
  void workThatIsResumedOrRetriedLeavesNothingFiring() {
    Settled job = change(Python.CURRENT, "resumed", "killed_resumed.h5 retried.h5");

    assertThat(losses(job)).isEmpty();
    assertThat(firing(site.alerts("resumed-earlier"), "missing-close")).isEmpty();
    assertThat(job.status()).isZero();
  }

  @Test
  void zarr2TellsLossesFromRerunsToo() {
    Map<String, String> expected = new TreeMap<>();
    expect(expected, "critical read-back", "over_source.zarr");
    expect(expected, "critical lost-values", "unwritten.zarr");

    Settled job =
        change(
            Python.OLD,
            "zarr2",
            casesOf(expected) + " all_fill.zarr summed.zarr template.zarr refilled.zarr");

    assertThat(losses(job)).isEqualTo(expected);
    assertThat(job.kinds()).doesNotContain("content-mismatch");
  }

  @Test
  void aSourceIsFollowedIntoWorkerProcesses() {
    Path out = site.folder("workers");
    site.submit("workers", script(Python.CURRENT, out, "change", "xarray_in_workers.zarr"))
        .with("own")
        .output();

    assertThat(losses(site.settle("workers")))
        .isEqualTo(Map.of("own/xarray_in_workers.zarr", "critical read-back"));
  }

  private Settled change(Python python, String job, String cases) {
    Path out = site.folder(job);
    Command.of(script(python, out, "make", cases)).with("unwatched").output();
    site.submit(job + "-earlier", script(python, out, "make", cases)).with("earlier").output();
    site.settle(job + "-earlier");
    site.submit(job, script(python, out, "change", cases)).with(ORIGINS.toArray()).output();
    return site.settle(job);
  }

  private static Object[] script(Python python, Path out, String step, String cases) {
    return new Object[] {python.executable(), Site.writer("losses.py"), out, step, cases};
  }

  private static void expect(Map<String, String> expected, String alert, String cases) {
    for (String name : cases.split(" ", -1)) {
      ORIGINS.forEach(origin -> expected.put(origin + "/" + name, alert));
    }
  }

  private static String casesOf(Map<String, String> expected) {
    return String.join(
        " ", expected.keySet().stream().map(name -> name.split("/", 2)[1]).distinct().toList());
  }

  /** Such as "critical cut" for "own/a.h5". */
  private static Map<String, String> losses(Settled job) {
    Map<String, String> losses = new TreeMap<>();
    alerts(job.alerts(), "overwritten")
        .forEach(
            alert ->
                losses.merge(
                    nameOf(alert),
                    alert.get("severity").asText() + " " + alert.at("/evidence/cause").asText(),
                    (one, other) -> one + " and " + other));
    return losses;
  }

  private static List<String> firing(List<JsonNode> alerts, String kind) {
    return alerts(alerts, kind).map(LossesIT::nameOf).toList();
  }

  private static Stream<JsonNode> alerts(List<JsonNode> all, String kind) {
    return all.stream()
        .filter(alert -> alert.get("kind").asText().equals(kind))
        .filter(alert -> alert.get("state").asText().equals("firing"))
        .filter(alert -> !alert.get("severity").asText().equals("info"));
  }

  private static String nameOf(JsonNode alert) {
    Path path = Path.of(alert.get("path").asText());
    return path.getParent().getFileName() + "/" + path.getFileName();
  }
}
