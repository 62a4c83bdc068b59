package dev.chunkwatch.streams.simulation;

import static dev.chunkwatch.avro.AlertState.FIRING;
import static dev.chunkwatch.avro.AlertState.RESOLVED;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.simulation.Script.Actor;
import java.util.List;

/** What goes wrong with one target. A fault that takes a time-out lasts well beyond it. */
final class FileFaults {
  private FileFaults() {}

  static void killedSwmr(Script script) {
    Key file = script.target("events.h5");
    Actor writer = HealthyJobs.startSwmr(script, file);
    script.pause(script.random.nextInt(40_000));
    unclosed(script, file);
    writer.isKilled();
    script.expect("missing-close", file, FIRING);
    script.expect("unflushed-swmr", file, FIRING);
  }

  static void killedAndRequeued(Script script) {
    Key file = script.target("out.h5");
    Actor first = script.start(script.anyNode());
    first.creates(file);
    unclosed(script, file);
    first.isKilled();
    script.reachable(20);
    Actor second = script.start(script.anyNode(), w -> w.setAttempt(2));
    second.creates(file);
    script.disk(file, intact -> intact);
    second.closes(file);
    second.exits(0);
    script.expect("missing-close", file, RESOLVED);
  }

  static void neverFlushed(Script script) {
    Key file = script.target("events.h5");
    Actor writer = HealthyJobs.startSwmr(script, file);
    script.watched(45);
    writer.closes(file);
    writer.exits(0);
    script.expect("unflushed-swmr", file, RESOLVED);
  }

  static void deadline(Script script) {
    Key file = script.target("out.h5");
    Actor writer = script.start(script.anyNode(), w -> w, new RunStart(240_000L, List.of(), null));
    writer.creates(file);
    script.watched(25);
    writer.closes(file);
    writer.exits(0);
    script.expect("deadline-near", file, RESOLVED);
  }

  /** The missing rank comes after all, or the job is killed. */
  static void closeHang(Script script) {
    Key file = script.target("field.h5");
    List<Actor> ranks = HealthyJobs.openTogether(script, file);
    Actor missing = ranks.get(0);
    missing.isSeen(file, new CallSample("MPI_Recv", true));
    ranks.stream().skip(1).forEach(rank -> rank.does(file, new CallEnter("H5Fclose", true)));
    script.watched(45);
    if (script.random.nextBoolean()) {
      missing.does(file, new CallEnter("H5Fclose", true));
      HealthyJobs.leaveTogether(ranks, file);
      script.expect("close-hang", file, RESOLVED);
    } else {
      unclosed(script, file);
      ranks.forEach(Actor::isKilled);
      script.expect("close-hang", file, FIRING);
      script.expect("missing-close", file, FIRING);
    }
  }

  static void fullDisk(Script script) {
    Key file = script.target("out.h5");
    Actor writer = script.start(script.anyNode());
    writer.creates(file);
    var failure = new WriteFailure("pwrite", "ENOSPC", file.path(), "/scratch", "xfs", true, 0L);
    script.disk(file, verdict -> verdict.setOutcome(Outcome.DAMAGED));
    writer.does(file, failure, failure);
    writer.closes(file);
    writer.exits(1);
    script.expect("write-failed", file, FIRING);
  }

  static void bitRot(Script script) {
    Key file = script.target("0.h5");
    script.disk(file, verdict -> verdict.setOutcome(Outcome.DAMAGED).setMismatched(chunk("x/3")));
    HealthyJobs.split(script, 2, 2);
    script.expect("content-mismatch", file, FIRING);
    // A damaged file does not meet the run's --expect.
    script.expect("incomplete-output", null, FIRING);
  }

  static void emptied(Script script) {
    Key file = HealthyJobs.split(script, 1, 1).get(0);
    script.watched(20);
    Actor rerun = script.start(script.anyNode(), w -> w.setJob(script.name + "/rerun"));
    script.disk(file, verdict -> verdict.setOutcome(Outcome.INCOMPLETE).setArrays(0));
    rerun.does(file, new Truncate());
    rerun.touches(file, true);
    rerun.exits(1);
    script.expect("overwritten", file, FIRING);
  }

  static void twoWriters(Script script) {
    Key file = script.target("out.h5");
    List<Actor> both = List.of(script.start(script.anyNode()), script.start(script.anyNode()));
    both.forEach(writer -> writer.opens(file, Family.HDF5, Access.UPDATE, false));
    for (int i = 0; i < 8; i++) {
      both.forEach(writer -> writer.writes(file));
      script.reachable(4);
    }
    both.forEach(writer -> writer.closes(file));
    both.forEach(writer -> writer.exits(0));
    script.expect("write-conflict", file, FIRING);
  }

  static void lostUpdate(Script script) {
    Key store = script.target("combined.zarr");
    Actor first = HealthyJobs.startTask(script, store, 1);
    Actor second = HealthyJobs.startTask(script, store, 2);
    first.does(store, HealthyJobs.update(5, 5, 6));
    second.does(store, HealthyJobs.update(5, 6, 7));
    first.exits(0);
    second.exits(0);
    script.expect("write-conflict", store, FIRING);
  }

  static void tornRead(Script script) {
    Key store = script.target("combined.zarr");
    Actor writer = HealthyJobs.startTask(script, store, 1);
    Actor reader = script.start(script.anyNode(), w -> w.setJob(script.name + "/reader"));
    reader.opens(store, Family.ZARR, Access.READ, false);
    writer.does(store, new ChunkOpen("time/0"));
    reader.does(store, new DecodeFailure("time/0", "blosc", "-1", 11L, 16L, 0L));
    writer.does(store, new ChunkWrite("time/0", 64L, 7, true, 0L, 10L, 12L, null));
    reader.exits(1);
    writer.exits(0);
    script.expect("decode-failed", store, RESOLVED);
  }

  static void failedTask(Script script) {
    Key store = script.target("combined.zarr");
    script.disk(store, verdict -> verdict.setAbsent(chunk("x[4:8]")));
    Actor failing = HealthyJobs.startTask(script, store, 1);
    HealthyJobs.startTask(script, store, 2).exits(0);
    failing.exits(1);
    script.expect("incomplete-output", store, FIRING);
  }

  static void unclosed(Script script, Key file) {
    script.disk(file, verdict -> verdict.setOutcome(Outcome.INCOMPLETE));
  }

  private static ChunkList chunk(String name) {
    return new ChunkList(1L, List.of(name));
  }
}
