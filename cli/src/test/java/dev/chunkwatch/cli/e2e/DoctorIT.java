package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DoctorIT {
  private final Site site = Site.shared();

  @Test
  void eachFaultOfANodeIsNamedAndHidesNoOther() throws IOException {
    Path home = site.folder("doctor");
    Path built = Project.file("cli/target/dist");
    Command.of("cp", "-r", built.resolve("bin"), built.resolve("libexec"), home).output();
    Files.createSymbolicLink(home.resolve("lib"), built.resolve("lib"));
    Files.writeString(home.resolve("libexec/libchunkwatch.so"), "for another machine");
    Command early = Command.of(Project.program("faketime"), "-m", "-f", "+10m");

    Command.Result result =
        site.asClient(early.with(home.resolve("bin/chunkwatch"), "doctor"))
            .env("FAKETIME_DONT_FAKE_MONOTONIC", 1)
            .env("CHUNKWATCH_SPOOL", home.resolve("bin/chunkwatch/spool"))
            .run();

    assertThat(result.out())
        .containsPattern("failed +preload .* left no journal")
        .containsPattern("failed +spool .*CHUNKWATCH_SPOOL")
        .containsPattern("ok +broker ")
        .containsPattern("warning +clock +this node is .* ahead of the broker");
    assertThat(result.status()).isEqualTo(1);
  }

  @Test
  void aStackThatCannotStartIsTheReasonForEachCheckThatNeedsIt() throws IOException {
    try (Site newer = new Site()) {
      Path data = Files.createDirectories(newer.data());
      Files.writeString(data.resolve("stack.properties"), "version=99\n");

      Command.Result result = newer.command("doctor", "--", "true").run();

      assertThat(result.out())
          .containsPattern("failed +broker .*made by a newer Chunkwatch")
          .containsPattern("failed +launch .*made by a newer Chunkwatch");
    }
  }
}
