package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.Revalidator;
import dev.chunkwatch.revalidator.Revalidator.Duty;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.schemas.Settings;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.rocksdb.NativeLibraryLoader;

/** Starts server roles by the settings, alike in the embedded stack and on a cluster. */
public final class RoleStarter {
  private RoleStarter() {}

  public static Revalidator startRevalidator(
      KafkaCluster kafka, Settings settings, List<Duty> duties, MeterRegistry meters)
      throws IOException {
    return new Revalidator(kafka, revalidatorConfig(settings), duties, meters);
  }

  static RevalidatorConfig revalidatorConfig(Settings settings) throws IOException {
    return new RevalidatorConfig(
        ProcessStat.hostName(),
        settings.get(Configuration.THREADS),
        settings.get(Configuration.READ_RATE),
        settings.get(Configuration.ROOTS));
  }

  /**
   * Unpacks RocksDB's library into a folder. By default it gets a new temporary file each time,
   * which a kill leaves behind.
   */
  public static void loadRocksDb(Path folder) {
    try {
      NativeLibraryLoader.getInstance().loadLibrary(folder.toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
