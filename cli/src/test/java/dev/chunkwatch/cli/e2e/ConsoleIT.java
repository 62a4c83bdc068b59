package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The console of {@code up} in a real browser, over real incidents. */
class ConsoleIT {
  private static Browser browser;

  private final Site site = Site.shared();
  private final ConsoleClient console = ConsoleClient.of(site.readyLine());

  @BeforeAll
  static void startBrowser() throws IOException {
    browser = new Browser();
  }

  @AfterAll
  static void stopBrowser() {
    if (browser != null) {
      browser.close();
    }
  }

  @BeforeEach
  void openTheLink() {
    browser.open(console.link());
    assertThat(browser.address()).isEqualTo(console.origin() + "/");
  }

  @Test
  void aKilledSwmrWriterAppearsWithoutAReloadAndIsFollowedToItsFile() {
    browser.script("window.neverReloaded = true");
    Path file = killSwmrWriter("web-swmr", site.folder("web-swmr"));

    browser.sees("#incidents", "web-swmr");
    assertThat(browser.script("return window.neverReloaded")).isEqualTo(true);
    browser.follow("#incidents", "web-swmr");
    browser.sees(".lane.critical .fate", "was killed by SIGKILL");
    assertThat(browser.count(".lane .cross")).isEqualTo(1);
    browser.sees("#figures", "exit status 137", "512.0 KiB");
    browser.sees("#gate", "Do not use its output", file + " is incomplete", "missing-close");
    browser.assertFitsAPhone();

    browser.follow("#targets", file.toString());
    browser.sees("#unflushed", "512.0 KiB never flushed");
    assertThat(browser.count("#unflushed line.flush")).isGreaterThanOrEqualTo(2);
    browser.sees("#verdict", "incomplete", "unclosed", "32 good");
    browser.sees("#next code", "chunkwatch salvage " + file + " -o ");
    browser.assertFitsAPhone();

    browser.click("#alerts [data-acknowledge]");
    browser.type("oncall", Keys.TAB, "salvaging <b>now</b>", Keys.ENTER);
    browser.sees(".acknowledged", "Acknowledged by oncall", "salvaging <b>now</b>");
    assertThat(site.alerts("web-swmr"))
        .filteredOn(alert -> alert.at("/acknowledged/by").asText().equals("oncall"))
        .hasSize(1);

    // The incident is open until its other alert is acknowledged too.
    String incident = "#incident-" + site.alerts("web-swmr").get(0).get("incident").asText();
    browser.open(console.origin() + "/");
    browser.sees("#incidents " + incident, "oncall");
    browser.assertFitsAPhone();
    act(incident, "acknowledge", "colleague", "told the owner");
    browser.sees(
        "#handled " + incident, "oncall", "salvaging <b>now</b>", "colleague", "told the owner");
    assertThat(browser.count("#incidents " + incident)).isZero();
    String overview = console.await("/api/overview", "/freshness/state", "live").toString();
    assertThat(overview).contains("\"open\":{\"by_severity\"", "told the owner");

    act(incident, "resolve", "colleague", "it was a test run");
    Browser.patiently().until(() -> browser.count(incident) == 0);
    browser.open(console.origin() + "/alerts?job=web-swmr");
    browser.sees(".resolution", "colleague", "it was a test run");
    browser.sees(".alert .subject", "mount /");
    assertThat(browser.count("[data-resolve]")).isZero();
    browser.assertFitsAPhone();
  }

  @Test
  void anArraysPageSaysFirstWhichTasksToRunAgainAndKeepsItsFigures() {
    Path out = site.folder("web-array");
    List<Object> writer =
        List.of(Python.CURRENT.executable(), Site.writer("arrays.py"), "task", out);
    runTask(0, writer);
    browser.open(console.origin() + "/job?name=54321");
    browser.sees("#gate", "Do not use its output yet", "2 tasks still to come");
    browser.sees("#figures", "pending", "2 tasks to come");

    runTask(1, List.of("false"));
    runTask(2, writer);
    browser.sees("#figures", "failed", "1 of 3 runs failed", "2 intact");
    browser.sees("#gate.failed", "Task 1 failed.", "Tasks to run again", "--array=1");
    assertThat(browser.script("return document.querySelector('.card, .tile').id"))
        .isEqualTo("gate");
    assertThat(browser.text("#figures")).doesNotContain("exit status 0");
    browser.assertFitsAPhone();

    String figures = browser.text("#figures");
    String append = "import h5py\nwith h5py.File('row_0.h5', 'a') as f: f['more'] = range(9999)";
    site.submit("web-append", Python.CURRENT.executable(), "-c", append).in(out).output();
    console.await("/api/job?name=web-append", "/data/targets/intact", "1");
    browser.open(browser.address());
    browser.sees("#gate", "Job web-append has since written");
    browser.sees("#figures", figures);

    browser.click("#search");
    browser.type("54321_2", Keys.ENTER);
    browser.sees("#found-jobs", "web-array", "1 of 3 runs failed");
    for (String page : List.of("/jobs", "/targets?q=web-array", "/health")) {
      browser.open(console.origin() + page);
      browser.sees("tbody", "ago");
      browser.assertFitsAPhone();
    }
  }

  @Test
  void aGapIsDrawnOnTheChunkMap() {
    Path out = site.folder("web-gap");
    site.submit("web-gap", Python.CURRENT.executable(), Site.writer("gaps.py"), out, "skipped.h5")
        .output();

    browser.open(console.origin() + "/job?name=web-gap");
    browser.sees("#gate.unsure", "skipped.h5 is unverified", "--allow-gaps");
    browser.follow("#targets", out.resolve("skipped.h5").toString());
    browser.sees(".map rect.gap", "[10, 0, 0] to [13, 0, 0]: gap");
    browser.sees("#verdict", "20 good", "4 gap");
    browser.assertFitsAPhone();
  }

  @Test
  void aWrongTokenSaysSoAndTheRightOneOpensThePageThatWasMeant() {
    browser.open(console.origin() + "/jobs?token=" + "0".repeat(console.token().length()));
    browser.sees("#sign-in", "The token is wrong");
    assertThat(browser.count("#freshness")).isZero();
    browser.assertFitsAPhone();

    browser.click("#sign-in input");
    browser.type(console.token(), Keys.ENTER);
    browser.sees("h1", "Jobs");
    assertThat(browser.address()).isEqualTo(console.origin() + "/jobs");
  }

  @Test
  void theRankThatTheOthersWaitForIsMarkedWhileTheJobHangs() {
    Path out = site.folder("web-hang");
    Path program = out.resolve("close_hang");
    Command.of(
            Project.program("h5pcc.mpich"), "-shlib", "-o", program, Site.example("close_hang.c"))
        .in(out)
        .output();
    Command ranks =
        site.submit("web-hang", Project.program("mpirun.mpich"), "-n", 4, program, out, 300)
            .env("HYDRA_IFACE", "lo")
            .env("UCX_TLS", "self,sm");

    try (var hanging = ranks.start()) {
      browser.sees("#running", "web-hang");
      browser.follow("#incidents", "web-hang");
      browser.sees(".lane.critical", "rank 3", "missing, last in MPI_Recv");
      browser.sees(".lane.warning", "rank 0", "rank 1", "rank 2", "waits in H5Fclose");
      assertThat(browser.count(".lane rect.missing")).isEqualTo(1);
      browser.assertFitsAPhone();

      browser.follow("#targets", out.resolve("cutouts.h5").toString());
      browser.sees("#alerts", "close-hang", "missing_ranks[3]");
      browser.sees("#verdict", "once its writers have finished");
      assertThat(hanging.process().isAlive()).isTrue();
    }
  }

  @Test
  void aZarrRaceShowsItsChunksAndARevalidationShowsLaterDamage() throws IOException {
    Path out = site.folder("web-race");
    Path store = out.resolve("combined.zarr");
    site.submit("web-race", Python.CURRENT.executable(), Site.example("zarr_race.py"), out)
        .with("--mode", "lost")
        .output();

    browser.follow("#incidents", "web-race");
    browser.sees("#alerts", "write-conflict");
    browser.sees("#gate.failed", "write-conflict");
    browser.sees("#figures", "1 suspect");
    browser.sees("#targets tbody", "suspect");
    assertThat(browser.count(".intact")).isZero();
    browser.follow("#targets", store.toString());
    browser.sees("#verdict", "suspect", "2 conflicting", "1 good");
    browser.sees("#figures .critical", "suspect");
    assertThat(browser.count(".intact, .tile.good")).isZero();
    browser.assertFitsAPhone();
    assertThat(browser.text(".map rect.conflicting"))
        .isEqualTo("[0, 0, 0] to [1, 0, 0]: conflicting");

    try (RandomAccessFile chunk = new RandomAccessFile(store + "/temperature/1.0.0", "rw")) {
      chunk.setLength(10);
    }
    browser.click("[data-revalidate]");
    browser.sees(".map rect.damaged", "[1, 0, 0]: damaged");
    browser.sees("#verdict", "1 conflicting", "1 damaged");
  }

  @Test
  void aPathAndAJobNameThatHoldHtmlStayText() throws IOException {
    String job = "<img src=x onerror=alert(1)>\"'&amp;</title>{}";
    Path file = killSwmrWriter(job, site.folder("'><img src=y> `#?&%41/<b>").resolve("x"));

    browser.follow("#incidents", job);
    browser.sees("#timeline", "SIGKILL");
    assertThat(browser.text("h1")).isEqualTo(job);
    assertThat(browser.script("return document.title")).isEqualTo(job + " · Chunkwatch");
    assertStaysText(file);

    browser.follow("#targets", file.toString());
    browser.sees("#next code", "chunkwatch salvage");
    assertStaysText(file);
    String words = browser.text("#next code").replaceFirst("chunkwatch", "printf '%s\\\\n'");
    assertThat(Command.of("sh", "-c", words).output().lines()).hasSize(4).contains(file.toString());

    for (String page : List.of("/alerts", "/targets")) {
      browser.open(console.origin() + page + "?q=%27%3E%3Cimg");
      assertStaysText(file);
    }

    Path report = site.folder("web-report").resolve("ticket.html");
    site.command("replay", "--job", job, "--html", report).output();
    browser.open(report.toUri().toString());
    assertThat(browser.text("h1")).isEqualTo("Post-mortem of job " + job);
    browser.sees("main", "was killed by SIGKILL", "512.0 KiB never flushed", "32 good");
    assertStaysText(file);
    assertThat(browser.count("[src], a[href], link:not([href^='data:'])")).isZero();
    assertThat(browser.script("return getComputedStyle(document.body).margin")).isEqualTo("0px");
    browser.assertFitsAPhone();
    assertThat(site.command("replay", "--job", job, "--html", file).run().err())
        .contains("is no earlier report");
  }

  @Test
  void theKeyboardAloneSearchesPagesAndOpensATarget() throws IOException {
    Path out = site.folder("web-keys");
    String program = "import h5py\nfor n in 'abc': h5py.File(f'{n}.h5', 'w').close()";
    site.submit("web-keys", Python.CURRENT.executable(), "-c", program).in(out).output();
    console.await("/api/job?name=web-keys", "/data/targets/intact", "3");

    browser.type("4");
    browser.sees("h1", "Targets");
    browser.type("/", "WEB-keys .h5", Keys.ENTER);
    browser.sees("h1", "Targets 3");
    browser.open(browser.address() + "&size=2");
    browser.type("n");
    browser.sees(".pager", "3 to 3 of 3");
    browser.type("p");
    browser.sees(".pager", "1 to 2 of 3");
    browser.type("j", "j", Keys.ENTER);
    browser.sees("h1", "b.h5");

    String background = "return getComputedStyle(document.body).backgroundColor";
    Object before = browser.script(background);
    browser.type("t");
    Object after = browser.script(background);
    browser.open(browser.address());
    assertThat(browser.script(background)).isEqualTo(after).isNotEqualTo(before);
  }

  @Test
  void aConsoleOfItsOwnGoesStaleWhileKafkaIsAwayAndIsLiveAgainAfter() throws IOException {
    try (Site cluster = new Site()) {
      cluster.up();
      Command command =
          cluster
              .asClient(cluster.command("console"))
              .env("CHUNKWATCH_DATA", cluster.folder("console"));
      try (var running = command.start()) {
        String ready = Browser.patiently().until(running::out, out -> out.contains("\n"));
        browser.open(ConsoleClient.of(ready).link());
        browser.sees("#freshness", "live");
        browser.script("window.neverReloaded = true");

        cluster.upProcess().destroy();
        cluster.upProcess().onExit().join();
        browser.sees("#freshness:not([hidden])", "stale");
        browser.sees("#warnings", "This is how things stood at");
        browser.sees("main", "No job has been watched yet");
        assertThat(browser.count("#offline[hidden]")).as("the console itself answers").isOne();
        browser.assertFitsAPhone();

        cluster.up();
        browser.sees("#freshness", "live");
        assertThat(browser.script("return window.neverReloaded")).isEqualTo(true);
      }
    }
  }

  /** Presses a button, and fills in its dialog. */
  private static void act(String card, String action, String name, String note) {
    browser.click("%s [data-%s]".formatted(card, action));
    browser.script("document.querySelector('dialog[open] input').select()");
    browser.type(name, Keys.TAB, note, Keys.ENTER);
  }

  /** The array is made of variables alone, so a Slurm on this host must not be asked about it. */
  private void runTask(int task, List<Object> command) {
    site.submit("web-array", command.toArray())
        .env(
            Map.of(
                "SLURM_CONF", "/dev/null",
                "SLURM_ARRAY_JOB_ID", 54321,
                "SLURM_JOB_ID", 54330 + task,
                "SLURM_ARRAY_TASK_ID", task,
                "SLURM_ARRAY_TASK_COUNT", 3,
                "SLURM_ARRAY_TASK_MIN", 0,
                "SLURM_ARRAY_TASK_MAX", 2))
        .run();
  }

  /** It flushes 32 chunks and dies with 8 more. */
  private Path killSwmrWriter(String job, Path out) {
    Command.Result result =
        site.submit(job, Python.CURRENT.executable(), Site.example("swmr_killed.py"), out)
            .with("--mode", "flushed", "--blocks", 40, "--pause", 0)
            .run();
    assertThat(result.status()).as(result.err()).isEqualTo(137);
    return out.resolve("events.h5");
  }

  private static void assertStaysText(Path file) {
    browser.sees("main", file.toString());
    assertThat(browser.count("img, .path b")).isZero();
  }
}
