package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how the target's present generation was saved, as far as its bytes cannot tell: whether
 * its writer failed, and which arrays were given the fill value. It raises nothing itself.
 */
public final class SaveOutcomes implements Rule {
  private static final int SIGTERM = 15;
  private static final Table<Save> SAVE = new Table<>("save", Save.class);

  public static final class Save {
    /** The run that began the generation. What goes wrong in later ones is no failed save. */
    public @Nullable String run;

    /** Completes "The writer ...". */
    public @Nullable String failure;

    public final ArrayNames filled = new ArrayNames();
  }

  /** Signals that an exception has ended a save. */
  public record Interrupted(Writer writer) {}

  public static final String INTERRUPTED = "raised an exception while saving";

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Replaced.class, (step, renewed) -> begin(step));
    target.onEvent(DataNote.class, SaveOutcomes::note);
    target.on(Died.class, (step, died) -> end(step, died.writer(), died.end()));
    target.on(Abandoned.class, SaveOutcomes::abandoned);
    target.onEvent(
        WriteFailure.class,
        (step, act) -> fail(step, act.writer(), "failed with " + act.body().getErrno()));
    target.follow(SAVE);
  }

  public static Save of(RuleContext step) {
    return Objects.requireNonNullElseGet(step.rows().get(SAVE), Save::new);
  }

  private static void begin(RuleContext step) {
    Save save = new Save();
    save.run = Objects.requireNonNull(TrackedTarget.of(step).lastWriter).getRun();
    step.rows().put(SAVE, save);
  }

  private static void note(RuleContext step, WriterEvent<DataNote> act) {
    DataAction action = act.body().getAction();
    String array = act.body().getArray();
    if (action == DataAction.FILL_WRITTEN && !of(step).filled.mayContain(array)) {
      step.rows().edit(SAVE, Save::new).filled.add(array);
    } else if (action == DataAction.DISCARDED && of(step).filled.contains(array)) {
      step.rows().edit(SAVE, Save::new).filled.remove(array);
    } else if (action == DataAction.SAVE_FAILED) {
      interrupt(step, act.writer());
    }
  }

  /**
   * In an update of a file, the exception may be any that leaves a block; in a store it is a
   * save's.
   */
  private static void interrupt(RuleContext step, Writer writer) {
    WriteSession session = WriteSession.of(step, writer);
    TrackedTarget target = TrackedTarget.of(step);
    boolean creating = session != null && session.id.equals(target.generation);
    if (creating) {
      fail(step, writer, INTERRUPTED);
    }
    if (creating || (session != null && target.family == Family.ZARR)) {
      step.signal(new Interrupted(writer));
    }
  }

  private static void abandoned(RuleContext step, Abandoned abandoned) {
    if (!abandoned.ending().nodeLost() && !abandoned.session().dropped) {
      fail(step, abandoned.session().writer, abandoned.ending().phrase());
    }
  }

  /** SIGTERM between two chunks is how a healthy job dismisses its workers. */
  private static void end(RuleContext step, Writer writer, WriterEnd end) {
    Integer signal = end.getSignal();
    if (signal != null
        ? signal != SIGTERM
        : Objects.requireNonNullElse(end.getExitStatus(), 0) != 0) {
      fail(step, writer, SessionEnding.of(end).phrase());
    }
  }

  private static void fail(RuleContext step, Writer writer, String how) {
    if (of(step).failure == null && writer.getRun().equals(of(step).run)) {
      step.rows().edit(SAVE, Save::new).failure = how;
    }
  }
}
