package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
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

    browser.follow("#targets", file.toString());
    browser.sees("#unflushed", "512.0 KiB never flushed");
    assertThat(browser.count("#unflushed line.flush")).isGreaterThanOrEqualTo(2);
    browser.sees("#verdict", "incomplete", "unclosed", "32 good");
    browser.sees("#next code", "chunkwatch salvage " + file + " -o ");

    browser.click("#alerts [data-acknowledge]");
    browser.type("oncall", Keys.TAB, "salvaging <b>now</b>", Keys.ENTER);
    browser.sees(".acknowledged", "Acknowledged by oncall", "salvaging <b>now</b>");
    assertThat(site.alerts("web-swmr"))
        .filteredOn(alert -> alert.at("/acknowledged/by").asText().equals("oncall"))
        .hasSize(1);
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
    browser.follow("#targets", store.toString());
    browser.sees("#verdict", "intact", "2 conflicting", "1 good");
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
