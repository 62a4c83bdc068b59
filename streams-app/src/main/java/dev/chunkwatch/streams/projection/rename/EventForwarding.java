package dev.chunkwatch.streams.projection.rename;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EventFilters;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.rename.RenamedTargets.Destination;
import java.util.List;
import java.util.Set;

/**
 * Sends a writer's events on to the new key of a target that was renamed under it. A writer that
 * holds the file open goes on writing it by its old name, and the end of one that has closed it may
 * be heard of after the rename.
 */
public final class EventForwarding implements Projection {
  /** In place of a journal position: a forwarded event comes once, outside its writer's order. */
  private static final long FORWARDED = -2;

  /** Events that are about whatever the path names now. */
  private static final Set<Class<?>> BY_PATH =
      Set.of(
          Open.class,
          ChunkOpen.class,
          ChunkWrite.class,
          ChunkRemove.class,
          DataNote.class,
          Restore.class,
          Truncate.class,
          Remove.class,
          RenameTo.class,
          RenameFrom.class);

  /** By writer, for those that have the renamed target open. */
  private static final Table<Route> OPEN = new Table<>("route", Route.class);

  private static final Table<Routes> ROUTES = new Table<>("routes", Routes.class);

  record Route(Destination to, int opens) {}

  static final class Routes {
    /** How many rows {@link #OPEN} has. While it has none, no event need look there. */
    int open;

    /** The writer that closed the renamed target last, and where its end is to go. */
    String closer = "";

    Destination closed = new Destination("", "");
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    reactions.of(Key.Kind.TARGET).on(Signal.Leaving.class, EventForwarding::leave);
  }

  @Override
  public void filter(EventFilters filters) {
    filters.divert(Key.Kind.TARGET, EventForwarding::forward);
  }

  private static void leave(ProjectionContext context, Signal.Leaving leaving) {
    Writer last = TrackedTarget.of(context).lastWriter();
    if (last != null && WriteSession.of(context, last) == null) {
      noteCloser(context, last.getId(), leaving.destination());
    }
    for (WriteSession session : WriteSession.all(context)) {
      String writer = session.writer.getId();
      context.rows().edit(ROUTES, Routes::new).open +=
          context.rows().get(OPEN, writer) == null ? 1 : 0;
      context.rows().put(OPEN, writer, new Route(leaving.destination(), session.opens()));
    }
  }

  /** Returns whether the event is for the new key alone. */
  private static boolean forward(ProjectionContext context, WriterEvent<?> event) {
    Routes routes = context.rows().get(ROUTES);
    // A forwarded event is about the file that is here, even one that has left and come back.
    if (routes == null || event.position() == FORWARDED) {
      return false;
    }
    String writer = event.writer().getId();
    Object body = event.body();
    Route route = routes.open == 0 ? null : context.rows().get(OPEN, writer);
    if (route != null) {
      return forwardOpen(context, event, route);
    } else if (writer.equals(routes.closer) && body instanceof WriterEnd) {
      send(context, event, routes.closed);
    }
    return false;
  }

  private static boolean forwardOpen(ProjectionContext context, WriterEvent<?> event, Route route) {
    Object body = event.body();
    if (body instanceof Open open && open.getAccess() != Access.READ) {
      // From here on its events cannot be told from those on the new file, so its work there ends.
      for (int i = 0; i < route.opens(); i++) {
        route.to().send(context, List.of(), false, batch(event, new Close(true)));
      }
      endRoute(context, event.writer(), route);
    }
    if (BY_PATH.contains(body.getClass())) {
      return false;
    }
    send(context, event, route.to());
    if (body instanceof WriterEnd || (body instanceof Close && route.opens() == 1)) {
      endRoute(context, event.writer(), route);
    } else if (body instanceof Close) {
      context.rows().put(OPEN, event.writer().getId(), new Route(route.to(), route.opens() - 1));
    }
    return true;
  }

  private static void endRoute(ProjectionContext context, Writer writer, Route route) {
    context.rows().remove(OPEN, writer.getId());
    context.rows().edit(ROUTES, Routes::new).open--;
    noteCloser(context, writer.getId(), route.to());
  }

  private static void noteCloser(ProjectionContext context, String writer, Destination to) {
    Routes routes = context.rows().edit(ROUTES, Routes::new);
    routes.closer = writer;
    routes.closed = to;
  }

  private static void send(ProjectionContext context, WriterEvent<?> event, Destination to) {
    to.send(context, List.of(), false, batch(event, event.body()));
  }

  private static Batch batch(WriterEvent<?> event, Object body) {
    return new Batch(
        event.writer(),
        -1L,
        List.of(new Event(FORWARDED, event.nanos(), body)),
        event.nanos(),
        null);
  }
}
