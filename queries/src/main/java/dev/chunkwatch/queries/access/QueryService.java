package dev.chunkwatch.queries.access;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.queries.index.IndexListener;
import dev.chunkwatch.queries.index.SiteIndex;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An index, which answers commands on a socket in its folder and on the lookup topics. */
public final class QueryService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(QueryService.class);

  private final KafkaCluster kafka;
  private final Path folder;
  private final SiteIndex index;
  private final LookupResponder lookups;
  private volatile @Nullable QueryServer server;

  /** No other process may use the folder. {@link SiteIndex} explains the listener. */
  public QueryService(KafkaCluster kafka, Path folder, @Nullable IndexListener listener) {
    this.kafka = kafka;
    this.folder = folder;
    index = new SiteIndex(kafka, folder, listener);
    lookups = new LookupResponder(kafka, index);
  }

  public SiteIndex index() {
    return index;
  }

  /** Starts to read the topics and to listen. Commands work without the socket, only slower. */
  public QueryService start() {
    return start(null);
  }

  /** The same, and the socket also takes calls to this command. */
  public QueryService start(@Nullable HostedCommand hosted) {
    index.start();
    lookups.start();
    try {
      server = new QueryServer(kafka, index, folder, hosted);
    } catch (IOException e) {
      LOG.info("there is no socket in {}, so commands will read Kafka: {}", folder, e.getMessage());
    }
    return this;
  }

  @Override
  public void close() {
    try (index;
        lookups) {
      QueryServer started = server;
      if (started != null) {
        started.close();
      }
    } catch (IOException e) {
      LOG.debug("the socket was not closed cleanly", e);
    }
  }
}
