package dev.chunkwatch.producer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolChoiceTest {
  @TempDir Path folder;

  @Test
  void eachAllocationHasAPartEvenIfItInheritsAnothers() throws IOException {
    Spool first = choose(folder, "1");

    assertThat(first.folder()).hasParentRaw(folder);
    assertThat(choose(first.folder(), "2")).isEqualTo(choose(folder, "2")).isNotEqualTo(first);
    assertThat(choose(first.folder(), "").folder()).isEqualTo(folder);
  }

  @Test
  void atASiteTheUsersSpoolIsUsedAndNoAgentStarted() throws Exception {
    Map<String, String> site = Map.of("CHUNKWATCH_SITE", folder.toString(), "SLURM_JOB_ID", "1");

    Spool spool = AgentStarter.chooseSpool(site);
    spool.prepare();

    assertThat(spool.folder())
        .isEqualTo(folder.resolve(Files.getAttribute(folder, "unix:uid").toString()));
    assertThat(new AgentStarter(spool, site).ensure()).isFalse();
    assertThat(spool.folder()).isEmptyDirectory();
  }

  private static Spool choose(Path named, String job) throws IOException {
    return AgentStarter.chooseSpool(
        Map.of("CHUNKWATCH_SPOOL", named.toString(), "SLURM_JOB_ID", job));
  }
}
