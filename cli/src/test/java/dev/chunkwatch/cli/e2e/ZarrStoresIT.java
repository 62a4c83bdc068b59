package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.cli.e2e.Site.Settled;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Zip stores, stores that cannot be watched, and stores on a disk with whole-second times. */
class ZarrStoresIT {
  private final Site site = Site.shared();

  @Test
  void aZipStoreIsIntactOnlyIfItsWriterClosedIt() {
    Path folder = site.folder("zip-killed");

    Settled killed = run("zip-killed", 137, "zipped", folder, "killed");

    assertThat(killed.kinds()).containsExactly("missing-close");
    assertThat(killed.words()).isEqualTo(Map.of("s.zip", "damaged"));
    assertThat(site.command("verify", folder).run().status()).isEqualTo(1);
    run("zip-closed", 0, "zipped", site.folder("zip-closed"), "closed").assertHealthy("s.zip");
  }

  @Test
  void aStoreThatCannotBeWatchedIsAGapBesideAnIntactOne() {
    Settled job = run("unseen-store", 0, "remote", site.folder("unseen-store"));

    assertThat(job.kinds()).containsExactly("capture-gap");
    assertThat(job.alert("capture-gap").toString())
        .contains("memory://bucket/s.zarr")
        .doesNotContain("secret");
    assertThat(job.words()).isEqualTo(Map.of("local.zarr", "intact"));
    assertThat(job.status()).isEqualTo(3);
  }

  @Test
  void withWholeSecondTimesOnlyUnlockedUpdatesConflict() {
    Path disk = site.folder("coarse");
    String mount =
        "truncate -s 16M $0.img && mkfs.ext4 -qI 128 $0.img && mount -o loop $0.img $0 && mkdir $0/{a,b}";
    assumeTrue(Command.of("bash", "-c", mount, disk).run().status() == 0, "needs a loop device");
    try {
      run("coarse-locked", 0, "updates", disk.resolve("a"), "locked")
          .assertHealthy("renamed.zarr", "in_place.zarr");

      Settled racing = run("coarse-racing", 0, "updates", disk.resolve("b"), "racing");

      assertThat(racing.kinds()).containsExactly("write-conflict");
      assertThat(racing.status()).isEqualTo(1);
    } finally {
      Command.of("umount", "--lazy", disk).output();
    }
  }

  private Settled run(String job, int status, Object... arguments) {
    Command.Result result =
        site.submit(job, Python.CURRENT.executable(), "-I", Site.writer("zarr_jobs.py"))
            .with(arguments)
            .run();
    assertThat(result.status()).as(result.err()).isEqualTo(status);
    return site.settle(job);
  }
}
