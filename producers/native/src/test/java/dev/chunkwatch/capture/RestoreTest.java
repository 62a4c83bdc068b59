package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Protection.ROLLBACK_ON_REQUEST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a killed writer's file is changed in place, and when it must not be. */
class RestoreTest extends GuardTestBase {
  private static final String FILE = "state.h5";
  private static final String LOG = ".state.h5.chunkwatch-log";
  private static final String DISPLACED = ".state.h5.chunkwatch-displaced";
  private static final String OLD_CHECKPOINT = "a=1 b=1 c=1\n";
  private static final int HOUR = 3_600_000;

  private Command underRun(Object... arguments) {
    return runAndLeave("--guard=1h", "--", Python.CURRENT.executable(), source("guard.py"))
        .with(arguments);
  }

  private byte[] bytesOf(String name) throws IOException {
    return Files.readAllBytes(out.resolve(name));
  }

  @Test
  void runRestoresTheLastWholeCheckpointAndSavesWhatItDisplaces() throws IOException {
    Command.Result result = underRun("checkpoint", FILE).run();

    assertThat(result.status()).isEqualTo(128 + 9);
    assertThat(result.err()).contains("restored " + path(FILE), "kept 1.2 MB", path(DISPLACED));
    assertThat(python("print_checkpoint", FILE).output()).isEqualTo(OLD_CHECKPOINT);
    assertThat(all(Entry.Restored.class)).extracting("path").containsExactly(path(FILE));
    assertThat(files()).containsExactly(DISPLACED, FILE);
    assertThat(Files.size(out.resolve(DISPLACED))).isGreaterThan(2 * 400_000 + 160_000);
    assertThat(Files.getPosixFilePermissions(out.resolve(DISPLACED)))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));

    long marked = Files.size(out.resolve(FILE));
    underRun("print_checkpoint", FILE, "r+").output();
    assertThat(Files.size(out.resolve(FILE))).isEqualTo(marked - 1021);
    assertThat(files()).containsExactly(FILE);
  }

  @Test
  void theLogFollowsARenameAndAnyName() {
    underRun("checkpoint", "two\nlines.h5").run();
    underRun("checkpoint", FILE, "rename").run();

    assertThat(python("print_checkpoint", "two\nlines.h5").output()).isEqualTo(OLD_CHECKPOINT);
    assertThat(python("print_checkpoint", "renamed.h5").output()).isEqualTo(OLD_CHECKPOINT);
  }

  @Test
  void ifRunDiedTooTheNextGuardedOpenRestoresIt() throws IOException {
    guarded(python("checkpoint", FILE), HOUR).run();
    Files.createSymbolicLink(out.resolve("link.h5"), Path.of(FILE));

    Command.Result next = underRun("print_checkpoint", "link.h5").run();

    assertThat(next.out()).isEqualTo(OLD_CHECKPOINT);
    assertThat(next.err()).contains("restored " + path(FILE));
    assertThat(all(Entry.Restored.class)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "h5clear -s --increment=0 $FILE",
        "printf x | dd of=$FILE bs=1 seek=640000 conv=notrunc",
        "printf x | dd of=$FILE bs=1 seek=1202000 conv=notrunc",
        "truncate -s 1000000 $FILE",
        "truncate -s -1 $LOG",
        "printf x | dd of=$LOG bs=1 seek=5000 conv=notrunc",
        "chmod g+w $LOG",
        "chown 1 $LOG",
        "chown 1 $FILE",
        "mv $LOG elsewhere; ln -s elsewhere $LOG"
      })
  void aLogThatIsNotProvablyCompleteTheOwnersAndOfThisContentIsNotApplied(String change)
      throws IOException {
    Project.require(
        !change.startsWith("chown") || System.getProperty("user.name").equals("root"),
        "chown needs root");
    guarded(python("checkpoint", FILE), HOUR).run();
    Command.of("bash", "-ec", "touch -r $FILE time; " + change + "; touch -r time $FILE")
        .env("FILE", FILE)
        .env("LOG", LOG)
        .in(out)
        .output();

    assertThatAGuardedOpenTouchesNothing();
  }

  @Test
  void aLogOfAnotherHostIsNotAppliedOrReplaced() throws IOException {
    guarded(python("checkpoint", FILE), HOUR).run();
    byte[] log = bytesOf(LOG);
    Arrays.fill(log, 88, 96, (byte) 'x');
    ByteBuffer.wrap(log).order(ByteOrder.LITTLE_ENDIAN).putInt(132, crc32c(log, 0, 132));
    Files.write(out.resolve(LOG), log);

    assertThatAGuardedOpenTouchesNothing();
  }

  @Test
  void theFileOfAStoppedWriterIsLeftAlone() throws IOException {
    try (Command.Running writer = guarded(python("checkpoint", FILE, "stop"), HOUR).start()) {
      Path status = Path.of("/proc/" + writer.process().pid() + "/status");
      await().until(() -> Files.readString(status).contains("(stopped)"));

      assertThatAGuardedOpenTouchesNothing();
    }
  }

  @Test
  void aStaticLibrarysUpdateHasALogThatIsNeverAppliedUnasked() throws IOException {
    Command.of(compiled(Project.program("h5cc"), source("rows.c"), "-noshlib"), "plain", "close")
        .in(out)
        .output();
    Path update = compiled(Project.program("h5cc"), source("static_update.c"), "-noshlib");
    runAndLeave("--guard", "--", update).output();
    assertThat(files()).containsExactly("rows.h5");

    Command.Result killed = runAndLeave("--guard", "--", update, "kill").run();

    assertThat(killed.err()).contains("did not restore " + path("rows.h5"), "chunkwatch salvage");
    assertThat(all(Entry.Protected.class))
        .extracting("protection")
        .containsOnly(ROLLBACK_ON_REQUEST);
    assertThat(Files.size(out.resolve(".rows.h5.chunkwatch-log"))).isGreaterThan(64 * 65536);
  }

  private void assertThatAGuardedOpenTouchesNothing() throws IOException {
    byte[] file = bytesOf(FILE);
    byte[] log = bytesOf(LOG);

    guarded(python("print_checkpoint", FILE), HOUR).env("HDF5_USE_FILE_LOCKING", "FALSE").run();

    assertThat(bytesOf(FILE)).isEqualTo(file);
    assertThat(bytesOf(LOG)).isEqualTo(log);
    assertThat(all(Entry.Restored.class)).isEmpty();
  }
}
