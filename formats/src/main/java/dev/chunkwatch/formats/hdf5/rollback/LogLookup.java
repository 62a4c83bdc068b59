package dev.chunkwatch.formats.hdf5.rollback;

import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SideFile;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What was found of a file's rollback log, or of its displaced bytes. It keeps them open. */
public final class LogLookup implements Closeable {
  /** What the side file says about the file. */
  public enum State {
    ABSENT,
    /** It is damaged, has no commit, or is of other content. */
    STALE,
    /** It may be of this content, but cannot be read or trusted. */
    INACCESSIBLE,
    /** A writer changed it while it was read. */
    CHANGING,
    MATCHING
  }

  private State state = State.ABSENT;
  private String problem = "does not exist";
  private @Nullable ByteSource source;
  private ByteBuffer header = ByteBuffer.allocate(0);
  private @Nullable RollbackLog log;

  private LogLookup() {}

  public static LogLookup beside(ByteSource file, SideFile.Kind kind) {
    LogLookup lookup = new LogLookup();
    try {
      Optional<SideFile> side = file.sideFile(kind);
      // The guard empties a log that it cannot delete.
      if (side.isPresent() && side.get().size() > 0) {
        lookup.examine(file, side.get(), kind == SideFile.Kind.DISPLACED_BYTES);
      }
    } catch (IOException e) {
      if (e instanceof EOFException || ReadFailures.isMissing(e)) {
        lookup.setChanging();
      } else {
        lookup.set(State.INACCESSIBLE, "cannot be read: " + ReadFailures.reason(e));
      }
    }
    return lookup;
  }

  public State state() {
    return state;
  }

  /** Present if it matches the file. */
  public Optional<RollbackLog> log() {
    return state == State.MATCHING ? Optional.ofNullable(log) : Optional.empty();
  }

  /** Why there is no usable log, in words that continue "the rollback log". */
  public String problem() {
    return problem;
  }

  /**
   * A writer updates the header before each overwrite, so this shows that what was read is good.
   */
  public boolean isUnchanged() throws IOException {
    try {
      return source == null || header.equals(LogHeader.read(source, 0, header.limit()));
    } catch (EOFException e) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    if (source != null) {
      source.close();
    }
  }

  private void examine(ByteSource file, SideFile side, boolean restored) throws IOException {
    ByteSource opened = side.opener().open();
    source = opened;
    header = LogHeader.read(opened, 0, (int) Math.min(LogHeader.BYTES, opened.size()));
    try {
      log = RollbackLog.read(file, opened, LogHeader.parse(header), restored);
      if (side.trusted()) {
        state = State.MATCHING;
      } else {
        set(State.INACCESSIBLE, "belongs to another user, or others may write to it");
      }
    } catch (UnusableLogException e) {
      set(State.STALE, String.valueOf(e.getMessage()));
    }
    if (!isUnchanged()) {
      setChanging();
    }
  }

  private void setChanging() {
    set(State.CHANGING, "changed while it was read");
  }

  private void set(State found, String why) {
    state = found;
    problem = why;
  }
}
