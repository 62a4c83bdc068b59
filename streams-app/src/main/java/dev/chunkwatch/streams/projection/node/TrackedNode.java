package dev.chunkwatch.streams.projection.node;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import org.jspecify.annotations.Nullable;

/** What is known of one node's agent. {@link NodeLiveness} keeps it. */
public final class TrackedNode {
  static final Table<TrackedNode> TABLE = new Table<>("node", TrackedNode.class);

  /** Its last heartbeat, by {@link RuleContext#now} and as a time of day. */
  long seenAt;

  String lastSeen = "";

  /** Whether it has writers. An agent with none stops its heartbeats, and says so first. */
  boolean busy;

  /** Set from its loss until it has caught up. */
  boolean lost;

  /** Set from its loss until its next heartbeat. A lost node can fall silent again. */
  boolean silent;

  /** Set if its recording was still growing when last ingested: a silence then says nothing. */
  @JsonProperty("unheeded")
  boolean silenceMeansNothing;

  /** Null until the first heartbeat. */
  public static @Nullable TrackedNode of(RuleContext context) {
    return context.rows().get(TABLE);
  }

  public long seenAt() {
    return seenAt;
  }

  public String lastSeen() {
    return lastSeen;
  }

  public boolean busy() {
    return busy;
  }

  public boolean lost() {
    return lost;
  }
}
