package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.console.Console;
import dev.chunkwatch.console.Credentials;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.listing.LiveSite;
import dev.chunkwatch.schemas.Role;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs a console. */
@Command(
    name = "console",
    description = {
      "Serves the web console, for a cluster or else for the embedded stack.",
      "It prints a line starting 'ready', with the link. Several can run at once."
    })
public final class ConsoleCommand extends RoleCommand {
  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description =
          "Holds the token, and is made if need be. The link then leaves the token out."
              + " Default: console.token in CHUNKWATCH_DATA.")
  private @Nullable Path tokenFile;

  @Mixin private SignInOptions signIn = new SignInOptions();

  private @Nullable LiveSite site;

  @Override
  protected boolean needsCluster() {
    return false;
  }

  @Override
  protected String listen(
      KafkaCluster kafka, Settings settings, ProcessHealth health, ShutdownScope scope)
      throws IOException {
    String token = TokenFile.read(tokenFile != null ? tokenFile : DataFolder.prepare().tokenFile());
    Credentials credentials = signIn.credentials(token, settings);
    site = new LiveSite(kafka, indexFolder(scope));
    Console console;
    try {
      var host = new Console.HostProcess(health::isReady, health.metrics());
      console = scope.own(new Console(kafka, site, http.address(), credentials, host));
    } catch (IOException e) {
      throw http.taken(e);
    }
    // A service's output goes to a journal that others can read.
    boolean service = tokenFile != null || writesToJournal();
    return http.url(console.port()) + (service ? "/" : "/?token=" + token);
  }

  /**
   * A folder in the data folder, or a temporary one if that cannot hold RocksDB and its library.
   */
  private static Path indexFolder(ShutdownScope scope) throws IOException {
    try {
      StateFolder claimed = StateFolder.claim("console", null);
      scope.own(claimed.lock().channel());
      RoleStarter.loadRocksDb(claimed.path());
      return claimed.path();
    } catch (IOException | RuntimeException | LinkageError unusable) {
      Path temporary = Files.createTempDirectory("chunkwatch-console");
      scope.<AutoCloseable>own(() -> Utils.delete(temporary.toFile()));
      return temporary;
    }
  }

  /** See JOURNAL_STREAM in systemd.exec(5). */
  private static boolean writesToJournal() throws IOException {
    var out = Files.readAttributes(Path.of("/proc/self/fd/1"), "unix:dev,ino");
    return (out.get("dev") + ":" + out.get("ino")).equals(System.getenv("JOURNAL_STREAM"));
  }

  @Override
  protected Role start(KafkaCluster kafka, Settings settings, ProcessHealth health) {
    return Objects.requireNonNull(site).start();
  }
}
