package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.BackupDiscarded;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Handover;
import dev.chunkwatch.avro.Heartbeat;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes on what a viewer may see of a range of the event log, in the order of each partition.
 *
 * <p>Most records name no user. They belong to their job, or to whoever last used their node or
 * changed their target, since the start of the range.
 */
final class EventFilter implements Consumer<TopicRecord<Envelope>> {
  private static final int MAX_EARLY_RECORDS = 16;

  private static final Set<Class<?>> CHANGES =
      Set.of(
          RangeWrite.class,
          ChunkWrite.class,
          ChunkRemove.class,
          DataWrite.class,
          Resize.class,
          Truncate.class,
          Remove.class,
          RenameFrom.class,
          RenameTo.class,
          Restore.class);

  private final Rights rights;
  private final Consumer<TopicRecord<Envelope>> out;
  private final Set<String> ownKeys = new HashSet<>();

  /** The keys for which the viewer has been told of another user's change since their own. */
  private final Set<String> marked = new HashSet<>();

  /** The keys whose verdicts may have been made on another user's behalf. */
  private final Set<String> readByOthers = new HashSet<>();

  /** A renamed target's state can reach its new key before the batch that says whose it is. */
  private final Deque<TopicRecord<Envelope>> early = new ArrayDeque<>();

  EventFilter(Rights rights, Consumer<TopicRecord<Envelope>> out) {
    this.rights = rights;
    this.out = out;
  }

  @Override
  public void accept(TopicRecord<Envelope> record) {
    if (record.value() == null) {
      return;
    }
    Object body = record.value().getBody();
    Object events = body instanceof Moved moved ? moved.getEvents() : body;
    if (rights.viewer().operator() || body instanceof Tick) {
      out.accept(record);
    } else if (events instanceof Batch batch) {
      acceptBatch(record, batch);
    } else if (body instanceof Heartbeat heartbeat) {
      acceptOfNode(record, heartbeat.getUser());
    } else if (body instanceof Watch watch) {
      acceptOfNode(record, watch.getWriter().getUser());
    } else if (isOwn(record.key())) {
      shown(body)
          .filter(visible -> !isWithheld(record.key(), body))
          .ifPresent(visible -> out.accept(withValue(record, new Envelope(visible))));
    } else if (renameOf(body).isPresent()) {
      early.addLast(record);
      if (early.size() > MAX_EARLY_RECORDS) {
        early.removeFirst();
      }
    }
  }

  private void acceptBatch(TopicRecord<Envelope> record, Batch batch) {
    String key = record.key();
    boolean changes = batch.getEvents().stream().map(Event::getBody).anyMatch(EventFilter::changes);
    if (rights.owns(batch.getWriter())) {
      if (changes) {
        ownKeys.add(key);
        marked.remove(key);
        releaseEarly(key, batch.getWriter());
      }
      out.accept(record);
    } else if (changes
        && marked.add(key)
        && (ownKeys.remove(key) || rights.readable().test(Key.parse(key)))) {
      // Without this, salvage would take the viewer's own events for the file's whole history.
      out.accept(withValue(record, null));
    }
  }

  private void acceptOfNode(TopicRecord<Envelope> record, String user) {
    if (rights.viewer().sees(user)) {
      ownKeys.add(record.key());
      out.accept(record);
    } else {
      ownKeys.remove(record.key());
    }
  }

  private void releaseEarly(String key, Writer writer) {
    for (Iterator<TopicRecord<Envelope>> waiting = early.iterator(); waiting.hasNext(); ) {
      TopicRecord<Envelope> record = waiting.next();
      Object body = Objects.requireNonNull(record.value()).getBody();
      if (record.key().equals(key) && renameOf(body).orElse("").startsWith(writer.getId() + "@")) {
        waiting.remove();
        out.accept(record);
      }
    }
  }

  /**
   * A verdict names no reader. Once the viewer was refused or another user has asked, it is shown
   * only if the viewer can read the target.
   */
  private boolean isWithheld(String key, Object body) {
    if (body instanceof Revalidate ask
        && ask.getUser() != null
        && !rights.viewer().sees(ask.getUser())) {
      readByOthers.add(key);
    } else if (body instanceof Verdict verdict) {
      if (Verdicts.isRefusal(verdict) && readByOthers.add(key)) {
        return false;
      }
      return readByOthers.contains(key) && !rights.readable().test(Key.parse(key));
    }
    return false;
  }

  private boolean isOwn(String text) {
    Key key = Key.parse(text);
    return key.kind() == Key.Kind.JOB
        ? rights.owns(JobId.parse(key.name()))
        : ownKeys.contains(text);
  }

  /** Takes other users and their jobs out of a record under one of the viewer's keys. */
  private Optional<Object> shown(Object body) {
    if (body instanceof Displaced displaced) {
      return Optional.of(rights.shown(displaced));
    } else if (body instanceof Verdict verdict) {
      return Optional.of(rights.shown(verdict));
    } else if (body instanceof Settle settle) {
      return Optional.of(Settle.newBuilder(settle).setJob(rights.shown(settle.getJob())).build());
    } else if (body instanceof Revalidate ask && ask.getUser() != null) {
      return Optional.of(
          rights.viewer().sees(ask.getUser()) ? ask : new Revalidate(ask.getId(), "?", "?"));
    }
    boolean foreign =
        (body instanceof BackupDiscarded backup && !rights.owns(backup.getWriter()))
            || (body instanceof Handover page && !rights.owns(JobId.parse(page.getPage().getJob())))
            || body instanceof Silence;
    return foreign ? Optional.empty() : Optional.of(body);
  }

  private static Optional<String> renameOf(Object body) {
    if (body instanceof Moved moved) {
      return Optional.of(moved.getGeneration());
    }
    return body instanceof Handover page ? Optional.of(page.getGeneration()) : Optional.empty();
  }

  private static boolean changes(Object event) {
    return event instanceof Open open
        ? open.getAccess() != Access.READ
        : CHANGES.contains(event.getClass());
  }

  private static TopicRecord<Envelope> withValue(
      TopicRecord<Envelope> record, @Nullable Envelope value) {
    return new TopicRecord<>(
        record.key(), value, record.partition(), record.offset(), record.time());
  }
}
