package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HealthyIT {
  private final Site site = Site.shared();

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void oddButHealthyWaysOfWritingRaiseNothing(Python python) {
    Project.program("rsync");
    String job = "odd-" + python;

    write(
        python,
        job,
        site.folder(job),
        "no_close idle_children temporary_then_rename checkpoints scratch delete_and_write_again all_fill one_chunk_many_times disjoint_chunks appends hard_link copies");

    site.settle(job)
        .assertHealthy(
            """
            no_close.h5 idle_children.h5 renamed.h5 renamed_open.h5 moved.h5 renamed.zarr checkpoint.h5
            checkpoint.old.h5 in_place.h5 all_fill.zarr updated.zarr processes.zarr threads.zarr appended.h5
            original.h5 original.zarr cp0.h5 cp1.h5 cp2.h5 rsync0.h5 rsync1.h5 rsync2.h5 shutil0.h5 shutil1.h5
            shutil2.h5 again.zarr first_name.h5 second_name.h5 cp.zarr rsync.zarr"""
                .split("\\s"));
  }

  @Test
  void otherLibrariesAndToolsRaiseNothing() {
    Project.program("nccopy");
    Project.program("ncks");

    write(
        Python.CURRENT,
        "others",
        site.folder("others"),
        "netcdf xarray_with_dask tensorstore_shards swmr_with_reader_and_long_compute many_small_writes");

    site.settle("others")
        .assertHealthy(
            "NETCDF3_CLASSIC.nc NETCDF4.nc nccopy.nc ncks.nc xarray.zarr xarray.nc tensorstore.zarr swmr.h5 small.h5"
                .split(" "));
  }

  @Test
  void aTemplateMayBeFilledByALaterJobAndReplacedByARerun() {
    Path out = site.folder("template");

    write(Python.CURRENT, "template", out, "template");
    site.settle("template").assertHealthy("template.h5", "template.zarr");
    write(Python.CURRENT, "filler", out, "fill_template");
    site.settle("filler").assertHealthy("template.h5", "template.zarr");
    write(Python.CURRENT, "again", out, "template fill_template");

    Site.Settled rerun = site.settle("again");
    rerun.assertHealthy("template.h5", "template.zarr");
    assertThat(rerun.alerts())
        .map(alert -> alert.get("kind").asText())
        .containsExactly("overwritten", "overwritten");
    assertThat(rerun.alerts())
        .allMatch(alert -> alert.at("/evidence/previous_job").asText().equals("filler"));
  }

  @Test
  void theTasksOfAnArrayAreOneJob() {
    for (int task = 1; task <= 2; task++) {
      site.command(
              "run",
              "--",
              Python.CURRENT.executable(),
              Site.writer("healthy.py"),
              site.folder("array"))
          .with(task == 1 ? "no_close" : "appends")
          .env(
              Map.of(
                  "SLURM_ARRAY_JOB_ID",
                  7001,
                  "SLURM_JOB_ID",
                  7001 + task,
                  "SLURM_ARRAY_TASK_ID",
                  task))
          .output();
    }

    site.settle("7001").assertHealthy("no_close.h5", "appended.h5");
  }

  private void write(Python python, String job, Path out, String patterns) {
    site.submit(job, python.executable(), Site.writer("healthy.py"), out)
        .with((Object[]) patterns.split(" "))
        .output();
  }
}
