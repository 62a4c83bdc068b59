package dev.chunkwatch.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.agent.shipping.ShippingLoop;
import dev.chunkwatch.agent.spool.SpoolCleaner;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolCleanUpTest {
  private static final long ALIVE = ProcessHandle.current().pid();

  @TempDir Path folder;

  @Test
  void onlyAPartThatNobodyHasUsedForAWhileIsRemoved() throws Exception {
    Spool abandoned = part("part-00000001", "1 hour ago", "agent.lock", "agent.log", "a-1.roll");
    Spool recent = part("part-00000002", "now", "agent.lock");
    Spool inUse = part("part-00000003", "1 hour ago", "a-" + ALIVE + "-1.0.journal");
    Spool recorded = part("part-00000004-recorded", "1 hour ago", "a-999999999-1.0.journal");
    Spool own = part("part-00000005", "1 hour ago");
    ShippingLoop loop =
        new ShippingLoop(
            () -> {
              throw new AssertionError("there is nothing to ship");
            },
            ShippingLoop.ShutdownMode.DRAIN);

    OrphanedPartAdopter adopter = new OrphanedPartAdopter(own, loop);
    adopter.start();
    adopter.finish();

    assertThat(abandoned.folder()).doesNotExist();
    assertThat(own.parts()).containsExactlyInAnyOrder(recent, inUse, recorded, own);
    assertThat(recorded.agentLock()).doesNotExist();
    assertThat(inUse.agentLock()).doesNotExist();
  }

  @Test
  void aRollStaysUntilItsRunHasEndedAndIsShipped() throws IOException {
    String[] kept = {"a-999999999.roll", "a-999999999-1.0.journal", "b-" + ALIVE + ".roll"};
    Command.of("touch", "c-999999999.roll", "c-999999999.roll.2")
        .with((Object[]) kept)
        .in(folder)
        .output();

    SpoolCleaner.deleteRolls(new Spool(folder));

    assertThat(folder.toFile().list()).containsExactlyInAnyOrder(kept);
  }

  @Test
  void rootTakesItsOwnNotesInAUsersSpoolButNoLinkToAnotherOfItsFiles() throws IOException {
    assumeTrue(Command.of("chown", 65534, folder).run().status() == 0);
    Spool spool = new Spool(folder);
    Path notes = Files.createFile(folder.resolve("notes"));
    Path link = Files.createLink(folder.resolve("link"), Files.createFile(folder.resolve("other")));

    assertThat(spool.isAgentsFile(notes)).isTrue();
    assertThat(spool.isOwnFile(notes)).isFalse();
    assertThat(spool.isAgentsFile(link)).isFalse();
    assertThat(spool.isAgentsFile(Files.createSymbolicLink(folder.resolve("soft"), notes)))
        .isFalse();
  }

  private Spool part(String name, String touched, String... files) throws IOException {
    Spool part = new Spool(folder.resolve(name));
    part.prepare();
    for (String file : files) {
      Files.createFile(part.folder().resolve(file));
    }
    Command.of("touch", "-d", touched, part.folder()).output();
    return part;
  }
}
