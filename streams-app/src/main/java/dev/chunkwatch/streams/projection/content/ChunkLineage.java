package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Joins the writes of one chunk, each from the state before it to the state after, in whatever
 * order they arrive. Writes that took turns join into one line, even if a version comes again, as
 * it does where times are coarse. Two updates of one state leave a second start.
 */
public final class ChunkLineage {
  private static final int MAX_LOOSE_ENDS = 2000;

  /** The digest is null if it is not known, and then matches any. */
  record State(long version, @Nullable Integer digest) {
    State {
      version = ShortVersions.of(version);
    }

    boolean mayBe(State other) {
      return version == other.version
          && (digest == null || other.digest == null || digest.equals(other.digest));
    }
  }

  /** What writes began from and none is known to have made. */
  private final List<State> starts = new ArrayList<>();

  /** The same, where another update began from such a state too and stored other bytes. */
  private final List<State> contested = new ArrayList<>();

  /** What writes made and none is known to have replaced. */
  private final List<State> ends = new ArrayList<>();

  /** The writers of the last contested state. */
  private List<WriterName> rivals = List.of();

  private boolean overflowed;

  /** Adds an ended write. Its rival, if any, seems to have updated the same state. */
  void add(Write write, @Nullable Write rival) {
    if (overflowed) {
      return;
    }
    State before = write.before();
    if (before.version() != ShortVersions.UNKNOWN && !take(ends, before)) {
      (rival == null ? starts : contested).add(before);
      rivals = rival == null ? rivals : List.of(rival.who(), write.who());
    }
    State after = new State(write.produced(), write.digest());
    if (!take(contested, after) && !take(starts, after)) {
      ends.add(after);
    }
    if (starts.size() + contested.size() + ends.size() > MAX_LOOSE_ENDS) {
      // Keeps only contested states with a digest, since late writes can no longer be joined up.
      overflowed = true;
      starts.clear();
      ends.clear();
      contested.removeIf(state -> state.digest() == null);
    }
  }

  /** How often an update began from the same state as another, unless a write is yet to arrive. */
  public int forks() {
    return Math.max(0, contested.size() - (starts.isEmpty() ? 1 : 0));
  }

  public List<WriterName> rivals() {
    return rivals;
  }

  /** Removes one that is equal or, failing that, one that may be. */
  private static boolean take(List<State> states, State wanted) {
    return states.remove(wanted)
        || states.stream().filter(wanted::mayBe).findFirst().map(states::remove).orElse(false);
  }
}
