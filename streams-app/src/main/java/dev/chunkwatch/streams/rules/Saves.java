package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Ending;
import dev.chunkwatch.streams.state.Session;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Died;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Target;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how the target's present generation was saved, as far as its bytes cannot tell: whether
 * its writer failed, and which arrays were given the fill value. It raises nothing itself.
 */
public final class Saves implements Rule {
  private static final int SIGTERM = 15;
  private static final Table<Save> SAVE = new Table<>("save", Save.class);

  static final class Save {
    /** The run that began the generation. What goes wrong in later ones is no failed save. */
    @Nullable String run;

    /** Completes "The writer ...". */
    @Nullable String failure;

    final ArrayNames filled = new ArrayNames();
  }

  /** Signals that an exception has ended a save. */
  record Interrupted(Writer writer) {}

  static final String INTERRUPTED = "raised an exception while saving";

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.on(Renewed.class, (step, renewed) -> begin(step));
    target.onEvent(DataNote.class, Saves::note);
    target.on(Died.class, (step, died) -> end(step, died.writer(), died.end()));
    target.on(Abandoned.class, Saves::abandoned);
    target.onEvent(
        WriteFailure.class,
        (step, act) -> fail(step, act.writer(), "failed with " + act.body().getErrno()));
    target.follow(SAVE);
  }

  static Save of(Step step) {
    return Objects.requireNonNullElseGet(step.rows().get(SAVE), Save::new);
  }

  private static void begin(Step step) {
    Save save = new Save();
    save.run = Objects.requireNonNull(Target.of(step).lastWriter).getRun();
    step.rows().put(SAVE, save);
  }

  private static void note(Step step, Act<DataNote> act) {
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
  private static void interrupt(Step step, Writer writer) {
    Session session = Session.of(step, writer);
    Target target = Target.of(step);
    boolean creating = session != null && session.id.equals(target.generation);
    if (creating) {
      fail(step, writer, INTERRUPTED);
    }
    if (creating || (session != null && target.family == Family.ZARR)) {
      step.signal(new Interrupted(writer));
    }
  }

  private static void abandoned(Step step, Abandoned abandoned) {
    if (!abandoned.ending().nodeLost() && !abandoned.session().dropped) {
      fail(step, abandoned.session().writer, abandoned.ending().phrase());
    }
  }

  /** SIGTERM between two chunks is how a healthy job dismisses its workers. */
  private static void end(Step step, Writer writer, WriterEnd end) {
    Integer signal = end.getSignal();
    if (signal != null
        ? signal != SIGTERM
        : Objects.requireNonNullElse(end.getExitStatus(), 0) != 0) {
      fail(step, writer, Ending.of(end).phrase());
    }
  }

  private static void fail(Step step, Writer writer, String how) {
    if (of(step).failure == null && writer.getRun().equals(of(step).run)) {
      step.rows().edit(SAVE, Save::new).failure = how;
    }
  }
}
