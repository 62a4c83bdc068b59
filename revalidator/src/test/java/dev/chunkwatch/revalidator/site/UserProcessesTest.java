package dev.chunkwatch.revalidator.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.testing.Command;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserProcessesTest {
  private final UserProcesses processes = new UserProcesses(List.of("true"));

  @Test
  void theKernelSaysWhatIsOpenToAUser(@TempDir Path folder) throws Exception {
    assumeTrue(processes.start("daemon").waitFor() == 0, "only root can act as other users");
    Command.of(
            "sh",
            "-ec",
            "chmod 755 .; install -d -m 700 -o daemon own; install -d -m 750 -o bin -g bin closed; touch own/a closed/a")
        .in(folder)
        .output();

    assertThat(List.of("own", "own/a", "own/absent"))
        .allSatisfy(name -> assertThat(processes.isOpenTo("daemon", folder + "/" + name)).isTrue());
    assertThat(List.of("closed", "closed/a", "closed/absent"))
        .allSatisfy(
            name -> assertThat(processes.isOpenTo("daemon", folder + "/" + name)).isFalse());
  }

  @Test
  void nothingIsStartedForRootOrAnUnknownUser() {
    assertThatThrownBy(() -> processes.start("root")).hasMessageContaining("as root");
    assertThatThrownBy(() -> processes.start("--unknown")).hasMessageContaining("unknown");
  }
}
