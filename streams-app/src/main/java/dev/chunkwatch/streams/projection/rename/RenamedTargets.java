package dev.chunkwatch.streams.projection.rename;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Handover;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertMoves;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes what is known of a renamed target to its new key: its alerts, and the rows of each table
 * that a rule has asked to {@link Reactions.Of#follow follow}.
 *
 * <p>They travel through the log as {@link Moved} records, which may reach the new key before the
 * rename does, or after the target has left again. So each names the generation that the rename
 * begins. It waits for that generation, and is sent on if the generation has moved on.
 */
public final class RenamedTargets implements Projection {
  private static final String TIMER = "rename";
  private static final Duration RENAME_TIMEOUT = Duration.ofMinutes(2);
  private static final int MAX_RECORD_BYTES = 256 << 10;
  private static final int MAX_DEPARTURES = 16;

  /** By generation and offset. */
  private static final Table<Moved> WAITING = new Table<>("moved-waiting", Moved.class);

  /** The current generation, if a rename began it. */
  private static final Table<Arrival> ARRIVAL = new Table<>("arrival", Arrival.class);

  private static final Table<Departures> DEPARTURES = new Table<>("departures", Departures.class);

  /** The key that a rename leads to, and the generation that it begins there. */
  public record Destination(String key, String generation) {
    void send(
        ProjectionContext context, List<MovedRow> rows, boolean more, @Nullable Batch events) {
      context.tell(Key.parse(key), new Moved(generation, rows, more, events));
    }
  }

  record Arrival(String generation) {}

  /**
   * How a generation that a rename began has ended.
   *
   * @param to null if it was deleted or replaced
   * @param written whether it was written to while it was here
   */
  record Departure(String generation, @Nullable Destination to, boolean written) {}

  /** The latest, oldest first. */
  static final class Departures {
    final List<Departure> all = new ArrayList<>();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    AlertMoves.followRenames(target);
    target.on(Signal.Leaving.class, RenamedTargets::leave);
    target.on(Signal.GivenUp.class, RenamedTargets::leaveWithAlerts);
    target.on(Signal.Replacing.class, (context, replacing) -> depart(context, null));
    target.on(Signal.Gone.class, (context, gone) -> depart(context, null));
    target.onEvent(RenameFrom.class, (context, event) -> arrive(context, event.id()));
    target.on(Moved.class, RenamedTargets::receive);
    target.onTimer(TIMER, RenamedTargets::giveUpWaiting);
    target.on(Handover.class, RenamedTargets::sendDigestsOn);
  }

  private static void leave(ProjectionContext context, Signal.Leaving leaving) {
    List<MovedRow> rows = new ArrayList<>(context.packRows());
    rows.addAll(context.alertMoves().release(leaving.event().writer().getUser()));
    send(context, leaving.destination(), rows);
    depart(context, leaving.destination());
  }

  private static void leaveWithAlerts(ProjectionContext context, Signal.GivenUp given) {
    Destination to = given.destination();
    if (to != null) {
      List<MovedRow> rows = context.alertMoves().release(given.by().getUser());
      if (!rows.isEmpty()) {
        send(context, to, rows);
      }
    }
  }

  private static void send(ProjectionContext context, Destination to, List<MovedRow> all) {
    List<MovedRow> rows = new ArrayList<>();
    long bytes = 0;
    for (MovedRow row : all) {
      int size = row.getValue().remaining() + row.getId().length();
      if (bytes > 0 && bytes + size > MAX_RECORD_BYTES) {
        to.send(context, rows, true, null);
        rows = new ArrayList<>();
        bytes = 0;
      }
      rows.add(row);
      bytes += size;
    }
    to.send(context, rows, false, null);
  }

  private static void depart(ProjectionContext context, @Nullable Destination to) {
    Arrival arrival = context.rows().get(ARRIVAL);
    if (arrival != null) {
      context.rows().remove(ARRIVAL);
      List<Departure> all = context.rows().edit(DEPARTURES, Departures::new).all;
      all.add(
          new Departure(arrival.generation(), to, TrackedTarget.of(context).bytesWritten() > 0));
      if (all.size() > MAX_DEPARTURES) {
        all.remove(0);
      }
    }
  }

  private static void arrive(ProjectionContext context, String generation) {
    context.rows().put(ARRIVAL, new Arrival(generation));
    deliver(context, generation);
  }

  private static void receive(ProjectionContext context, Moved moved) {
    String generation = moved.getGeneration();
    Departure departure = departureOf(context, generation);
    if (departure != null && departure.to() != null) {
      sendWaitingOn(context, generation, departure.to());
      departure.to().send(context, moved.getRows(), moved.getMore(), moved.getEvents());
      return;
    }
    context
        .rows()
        .put(WAITING, generation + "/" + HexFormat.of().toHexDigits(context.offset()), moved);
    if (departure != null || new Arrival(generation).equals(context.rows().get(ARRIVAL))) {
      deliver(context, generation);
    } else {
      context.wakeIn(TIMER, RENAME_TIMEOUT);
    }
  }

  /** Takes the rows in although the rename's event is lost, or their alerts could never resolve. */
  private static void giveUpWaiting(ProjectionContext context) {
    context.rows().all(WAITING).values().stream()
        .map(Moved::getGeneration)
        .distinct()
        .forEach(generation -> deliver(context, generation));
  }

  private static void sendWaitingOn(ProjectionContext context, String generation, Destination to) {
    context
        .rows()
        .all(WAITING, generation + "/")
        .forEach(
            (id, moved) -> {
              context.rows().remove(WAITING, id);
              to.send(context, moved.getRows(), moved.getMore(), moved.getEvents());
            });
  }

  /** Takes one rename's rows in all at once, so that no verdict is compared with half of them. */
  private static void deliver(ProjectionContext context, String generation) {
    boolean present = departureOf(context, generation) == null;
    List<String> ids = new ArrayList<>();
    List<MovedRow> rows = new ArrayList<>();
    for (Map.Entry<String, Moved> waiting :
        context.rows().all(WAITING, generation + "/").entrySet()) {
      Moved moved = waiting.getValue();
      ids.add(waiting.getKey());
      rows.addAll(moved.getRows());
      if (moved.getMore()) {
        continue;
      }
      if (!present) {
        context.alertMoves().resolveMoved(rows);
      } else if (moved.getEvents() != null) {
        context.signal(moved.getEvents());
      } else {
        // Alerts that come alone say nothing of how the target was finished.
        if (!rows.stream().allMatch(AlertMoves::isOfAnAlert)) {
          context.signal(new Signal.Arrived());
        }
        context.unpackRows(rows);
      }
      ids.forEach(id -> context.rows().remove(WAITING, id));
      ids.clear();
      rows.clear();
    }
  }

  /** Digests that come late would be taken for newer than what was written here in between. */
  private static void sendDigestsOn(ProjectionContext context, Handover handover) {
    Departure departure = departureOf(context, handover.getGeneration());
    if (departure != null && departure.to() != null && !departure.written()) {
      Destination to = departure.to();
      context.tell(
          Key.parse(to.key()),
          Handover.newBuilder(handover).setGeneration(to.generation()).build());
    }
  }

  private static @Nullable Departure departureOf(ProjectionContext context, String generation) {
    return Objects.requireNonNullElseGet(context.rows().get(DEPARTURES), Departures::new)
        .all
        .stream()
        .filter(departure -> departure.generation().equals(generation))
        .findAny()
        .orElse(null);
  }
}
