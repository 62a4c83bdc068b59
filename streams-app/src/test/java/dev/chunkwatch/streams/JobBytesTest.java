package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.createFile;
import static dev.chunkwatch.streams.ScriptedWorld.update;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.JobBytes;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import org.junit.jupiter.api.Test;

/** Each job keeps its own figure for a target that several have written. */
class JobBytesTest {
  private static final Key DRAFT = Key.target(null, "/out/draft.h5");
  private static final Key FILE = Key.target(null, "/out/file.h5");

  private final ScriptedWorld world = new ScriptedWorld();
  private final ScriptedWorld.Actor first = world.process("mc", "node1");
  private final ScriptedWorld.Actor second = world.process("other", "node1");

  @Test
  void aTargetOfOneJobNeedsNoRecord() {
    first.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    first.renames(DRAFT, FILE);

    assertThat(bytesOf(first, DRAFT)).isNull();
    assertThat(bytesOf(first, FILE)).isNull();
  }

  @Test
  void anotherJobThatAppendsOrReplacesTakesNothingAway() {
    first.does(FILE, createFile(), bytes(0, 96), new Close(true));
    second.does(FILE, update(Family.HDF5), bytes(96, 4));
    world.pass(6);
    assertThat(bytesOf(first, FILE)).isEqualTo(96);
    assertThat(bytesOf(second, FILE)).isEqualTo(4);

    second.does(FILE, new Close(true), createFile(), bytes(0, 50), new Close(true));
    assertThat(bytesOf(first, FILE)).isEqualTo(96);
    assertThat(bytesOf(second, FILE)).isEqualTo(50);
  }

  @Test
  void theFigureFollowsARenameOnce() {
    first.does(DRAFT, createFile(), bytes(0, 96), new Close(true));
    second.renames(DRAFT, FILE);
    assertThat(bytesOf(first, FILE)).isEqualTo(96);
    assertThat(bytesOf(second, FILE)).isZero();

    second.does(DRAFT, createFile(), bytes(0, 50), new Close(true));
    second.renames(DRAFT, FILE);
    assertThat(bytesOf(first, FILE)).isEqualTo(96);
    assertThat(bytesOf(second, FILE)).isEqualTo(50);
  }

  private Long bytesOf(ScriptedWorld.Actor actor, Key target) {
    Object record =
        world.jobRecords.get(Topics.jobTargetKey(JobId.text(actor.writer), "bytes " + target));
    return record instanceof JobBytes share ? Long.valueOf(share.getBytesWritten()) : null;
  }
}
