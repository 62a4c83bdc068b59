package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Died;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how the target's current generation was saved, as far as its bytes cannot tell: whether
 * its writer failed, and which arrays were given the fill value.
 */
public final class SaveOutcomes implements Projection {
  private static final int SIGTERM = 15;
  private static final Table<Save> SAVE = new Table<>("save", Save.class);

  public static final class Save {
    /** The run that began the generation. What goes wrong in later ones is no failed save. */
    @Nullable String run;

    /** Completes "The writer ...". */
    @Nullable String failure;

    private final ArrayNames filled = new ArrayNames();

    public @Nullable String run() {
      return run;
    }

    public @Nullable String failure() {
      return failure;
    }

    /** Whether the array may have been given the fill value on purpose. */
    public boolean mayBeFilled(String array) {
      return filled.mayContain(array);
    }
  }

  public static final String INTERRUPTED = "raised an exception while saving";

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Replaced.class, (context, replaced) -> begin(context));
    target.onEvent(DataNote.class, SaveOutcomes::note);
    target.on(Died.class, (context, died) -> end(context, died.writer(), died.end()));
    target.on(Abandoned.class, SaveOutcomes::abandoned);
    target.onEvent(
        WriteFailure.class,
        (context, event) ->
            fail(context, event.writer(), "failed with " + event.body().getErrno()));
    target.follow(SAVE);
  }

  public static Save of(RuleContext context) {
    return Objects.requireNonNullElseGet(context.rows().get(SAVE), Save::new);
  }

  private static void begin(ProjectionContext context) {
    Save save = new Save();
    save.run = Objects.requireNonNull(TrackedTarget.of(context).lastWriter()).getRun();
    context.rows().put(SAVE, save);
  }

  private static void note(ProjectionContext context, WriterEvent<DataNote> event) {
    DataAction action = event.body().getAction();
    String array = event.body().getArray();
    if (action == DataAction.FILL_WRITTEN && !of(context).filled.mayContain(array)) {
      context.rows().edit(SAVE, Save::new).filled.add(array);
    } else if (action == DataAction.DISCARDED && of(context).filled.contains(array)) {
      context.rows().edit(SAVE, Save::new).filled.remove(array);
    } else if (action == DataAction.SAVE_FAILED) {
      interrupt(context, event.writer());
    }
  }

  /**
   * In an update of a file, the exception may be any that leaves a block; in a store it is a
   * save's.
   */
  private static void interrupt(ProjectionContext context, Writer writer) {
    WriteSession session = WriteSession.of(context, writer);
    TrackedTarget target = TrackedTarget.of(context);
    boolean creating = session != null && session.id.equals(target.generation());
    if (creating) {
      fail(context, writer, INTERRUPTED);
    }
    if (creating || (session != null && target.family() == Family.ZARR)) {
      context.signal(new Signal.SaveInterrupted(writer));
    }
  }

  private static void abandoned(ProjectionContext context, Abandoned abandoned) {
    if (!abandoned.ending().nodeLost() && !abandoned.session().dropped()) {
      fail(context, abandoned.session().writer, abandoned.ending().phrase());
    }
  }

  /** SIGTERM between two chunks is how a healthy job dismisses its workers. */
  private static void end(ProjectionContext context, Writer writer, WriterEnd end) {
    Integer signal = end.getSignal();
    if (signal != null
        ? signal != SIGTERM
        : Objects.requireNonNullElse(end.getExitStatus(), 0) != 0) {
      fail(context, writer, SessionEnding.of(end).phrase());
    }
  }

  private static void fail(ProjectionContext context, Writer writer, String how) {
    if (of(context).failure == null && writer.getRun().equals(of(context).run)) {
      context.rows().edit(SAVE, Save::new).failure = how;
    }
  }
}
