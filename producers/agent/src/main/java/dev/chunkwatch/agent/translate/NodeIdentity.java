package dev.chunkwatch.agent.translate;

import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.Files;

/**
 * The host and spool that an agent serves.
 *
 * @param id the same for every agent that serves this spool on this host
 * @param user the spool's owner; a journal is not trusted to name its user
 */
public record NodeIdentity(String id, String host, String user, String bootId, long pidNamespace) {
  /** Whether its spool is a {@link Spool#isPart part} of another. */
  boolean servesAPart() {
    return Spool.isPartName(id.substring(id.lastIndexOf('/') + 1));
  }

  public static NodeIdentity of(Spool spool) throws IOException {
    String host = ProcessStat.hostName();
    return new NodeIdentity(
        host + ":" + spool.folder().toRealPath(),
        host,
        Files.getOwner(spool.folder()).getName(),
        ProcessStat.bootId(),
        ProcessStat.pidNamespace());
  }
}
