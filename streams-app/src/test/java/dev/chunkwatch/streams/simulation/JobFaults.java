package dev.chunkwatch.streams.simulation;

import static dev.chunkwatch.avro.AlertState.FIRING;
import static dev.chunkwatch.avro.AlertState.RESOLVED;

import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.simulation.Script.Actor;
import java.util.List;

/** What goes wrong with a whole job or its node. */
final class JobFaults {
  private static final long NEVER = Long.MAX_VALUE / 2;

  private JobFaults() {}

  static void nodeDies(Script script) {
    SimulatedNode node = script.ownNode();
    openAndStay(script, node, script.name, "out.h5", FIRING);
    node.cutOff(script.time(), NEVER);
    script.watched(45);
  }

  /** Its writer is fine, and closes its file before or after the node is back. */
  static void nodeCutOff(Script script) {
    SimulatedNode node = script.ownNode();
    Actor writer = openAndStay(script, node, script.name, "out.h5", RESOLVED);
    long cut = script.time();
    script.watched(40);
    node.cutOff(cut, script.time() + 5000);
    script.pause(script.random.nextInt(15_000));
    script.disk(script.target("out.h5"), intact -> intact);
    writer.closes(script.target("out.h5"));
    writer.exits(0);
  }

  /** It comes back, takes another job, and dies before its agent has caught up. */
  static void nodeFlaps(Script script) {
    SimulatedNode node = script.ownNode();
    node.overloaded = true;
    openAndStay(script, node, script.name, "first.h5", FIRING);
    long cut = script.time();
    script.watched(40);
    node.cutOff(cut, script.time());
    script.reachable(8);
    openAndStay(script, node, script.name + "/second", "second.h5", FIRING);
    node.cutOff(script.time(), NEVER);
    script.watched(40);
  }

  private static Actor openAndStay(
      Script script, SimulatedNode node, String job, String name, AlertState outcome) {
    Key file = script.target(name);
    Actor writer = script.start(node, w -> w.setJob(job));
    writer.creates(file);
    FileFaults.unclosed(script, file);
    script.reachable(8);
    script.expect("agent-lost", null, outcome);
    script.expect("missing-close", file, outcome);
    return writer;
  }

  static void storm(Script script) {
    storm(script, 5000, List.of(script.start(script.ownNode())));
  }

  static void stormOfTwoJobs(Script script) {
    Actor other = script.start(script.ownNode(), w -> w.setJob(script.name + "/other"));
    storm(script, 600, List.of(script.start(script.ownNode()), other));
  }

  /** On nodes that stay in reach: ten silent seconds end a storm, and the rest is a second one. */
  private static void storm(Script script, long perSecond, List<Actor> processes) {
    for (int second = 0; second < 10; second++) {
      script.pause(1000 - 2L * processes.size());
      processes.forEach(process -> process.countsOpens(perSecond));
    }
    processes.forEach(process -> process.exits(0));
    script.expect("open-storm", null, RESOLVED);
  }

  static void fillingDisk(Script script) {
    Actor writer = script.start(script.anyNode());
    for (long free = 100; free > 10; free -= 10) {
      script.pause(1000);
      HealthyJobs.space(writer, free * HealthyJobs.GIB);
    }
    writer.exits(0);
    script.expect("space-low", null, RESOLVED);
  }

  /** The close is among what is dropped. A rerun under the same name may write the file anew. */
  static void droppedEvents(Script script) {
    Key file = script.target("out.h5");
    Actor writer = script.start(script.anyNode());
    writer.creates(file);
    Drop drop = new Drop(3L, "the spool was full");
    writer.isSeen(file, drop);
    writer.isSeen(writer.job(), drop);
    writer.exits(0);
    boolean rerun = script.random.nextBoolean();
    if (rerun) {
      script.reachable(20);
      Actor second = script.start(script.anyNode());
      second.creates(file);
      second.closes(file);
      second.exits(0);
    }
    script.expect("capture-gap", null, rerun ? RESOLVED : FIRING);
  }

  static void missingFiles(Script script) {
    HealthyJobs.split(script, 2, 3);
    script.expect("incomplete-output", null, FIRING);
  }

  static void sameSlice(Script script) {
    for (int number = 0; number < 4; number++) {
      script.disk(script.target(number + ".h5"), verdict -> verdict.setFingerprint("same"));
    }
    HealthyJobs.split(script, 4, 4);
    script.expect("duplicate-output", null, FIRING);
  }
}
