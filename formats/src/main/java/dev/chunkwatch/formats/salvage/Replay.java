package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Claims the chunks that a job was seen to write. */
final class Replay {
  private final History history;
  private final Input input;
  private final Judge judge;
  private final Claims claims;
  private final Notes notes;
  private final boolean unclosed;
  private final Map<String, Rescue> datasets = new LinkedHashMap<>();
  private final Set<Rescue> placed = new HashSet<>();
  private final Map<Rescue, Appender> appenders = new HashMap<>();

  /** The number of the write that stored the last chunk that each dataset's index lists. */
  private final Map<Rescue, Long> indexedUpTo = new HashMap<>();

  private long number;

  Replay(History history, Input input, Judge judge, Claims claims, Notes notes, boolean unclosed) {
    this.unclosed = unclosed;
    this.history = history;
    this.input = input;
    this.judge = judge;
    this.claims = claims;
    this.notes = notes;
  }

  /** Brings the tree up to date with the job's datasets. False if none is known. */
  boolean describe(Tree tree) throws IOException {
    for (Rescue own : tree.datasets()) {
      if (unclosed && history.disturbed("/" + own.name())) {
        own.doubt("the job deleted, moved or shrank it, and other data may have taken its space");
      }
    }
    for (History.Dataset seen : history.datasets()) {
      Optional<Rescue> rescue = tree.find(seen.path());
      boolean dated = closedUnseen() || history.isEarlier(seen.path());
      if (rescue.isEmpty()) {
        rescue = tree.add(seen);
      } else if (!agrees(rescue.get(), seen)
          || (rescue.get().doubt().isPresent() && !tree.hasType(rescue.get(), seen.type()))) {
        rescue = dated ? Optional.empty() : addReplacement(tree, rescue.get(), seen);
      }
      rescue.ifPresent(found -> follow(found, seen, dated));
    }
    if (closedUnseen() && !datasets.isEmpty()) {
      notes.add("the file was closed unwatched, so its own metadata counts before the history");
    }
    return !datasets.isEmpty();
  }

  private boolean closedUnseen() {
    return !unclosed && !history.closed();
  }

  private Optional<Rescue> addReplacement(Tree tree, Rescue old, History.Dataset seen) {
    Optional<Rescue> added = tree.add(seen.at(seen.path() + ".new"));
    notes.add(
        "the job replaced %s; the one of the last flush is kept%s"
            .formatted(old.name(), added.map(it -> ", and the later is " + it.name()).orElse("")));
    return added;
  }

  private void follow(Rescue rescue, History.Dataset seen, boolean dated) {
    List<Long> shape = new ArrayList<>(seen.shape());
    for (int axis = 0; dated && axis < shape.size(); axis++) {
      shape.set(axis, Math.max(shape.get(axis), rescue.dataset().space().shape().get(axis)));
    }
    rescue.resize(shape);
    history.room(seen.path()).ifPresent(rescue::startAt);
    datasets.put(key(seen.path()), rescue);
  }

  /** False if the history places nothing, and cannot be counted on for order either. */
  boolean claim(Optional<Rescue> ordered) throws IOException {
    history.forEachWrite(this::place);
    if (history.complete()) {
      for (Rescue rescue : datasets.values()) {
        if (rescue.isChunked() && !placed.contains(rescue)) {
          appenders.put(
              rescue,
              new Appender(rescue, judge, claims, notes, ordered.equals(Optional.of(rescue))));
        }
      }
      number = 0;
      history.forEachWrite(this::infer);
    } else {
      notes.add(
          "events were dropped, so a chunk may have a later version than the one that was seen");
    }
    notes.used(SalvageReport.Means.HISTORY);
    return history.complete() || !placed.isEmpty();
  }

  private static boolean agrees(Rescue rescue, History.Dataset seen) {
    Dataset dataset = rescue.dataset();
    return rescue.isChunked()
        ? rescue.chunk().equals(seen.chunk())
            && dataset.space().maxShape().equals(seen.maxShape())
            && dataset.filters().stream()
                .map(filter -> filter.id())
                .toList()
                .equals(seen.filters().stream().map(History.Filter::id).toList())
        : seen.chunk().isEmpty() && dataset.space().shape().equals(seen.shape());
  }

  private void place(History.Write write) {
    number++;
    if (write.origin() instanceof History.Placed place) {
      Rescue rescue = datasets.get(key(place.dataset()));
      if (rescue == null
          || (rescue.isChunked() && place.position().size() != rescue.chunk().size())) {
        notes.unplaced(1, write.length());
        return;
      }
      placed.add(rescue);
      boolean dated = place.earlier() || closedUnseen();
      boolean sure = !dated && history.complete() && write.crc32c().isPresent();
      claims.add(
          rescue,
          new Claim(
              rescue.isChunked() ? place.position() : List.of(),
              write.offset(),
              write.length(),
              place.mask(),
              write.crc32c(),
              sure ? Certainty.RECOVERED : Certainty.INFERRED,
              false,
              dated));
      return;
    }
    for (Rescue rescue : suspects(write)) {
      if (rescue
          .lastReached()
          .filter(last -> last.offset() == write.offset() && last.size() == write.length())
          .isPresent()) {
        indexedUpTo.put(rescue, number);
      }
    }
  }

  private void infer(History.Write write) {
    number++;
    if (write.origin() instanceof History.Placed) {
      return;
    }
    Claim claim =
        new Claim(
            List.of(),
            write.offset(),
            write.length(),
            0,
            write.crc32c(),
            Certainty.INFERRED,
            false);
    List<Rescue> owners =
        suspects(write).stream()
            .filter(
                rescue ->
                    !placed.contains(rescue)
                        && fits(rescue, claim, write.origin() instanceof History.During))
            .toList();
    if (owners.isEmpty()
        || owners.stream().anyMatch(rescue -> number <= indexedUpTo.getOrDefault(rescue, 0L))) {
      return;
    }
    Rescue owner = owners.get(0);
    Appender appender = appenders.get(owner);
    if (owners.size() > 1) {
      notes.unplaced(1, write.length());
      owners.stream()
          .map(appenders::get)
          .filter(Objects::nonNull)
          .forEach(other -> other.stop("they follow a chunk whose dataset is not known"));
    } else if (appender == null) {
      claims.add(owner, claim);
    } else {
      appender.append(write.offset(), write.length(), write.crc32c());
    }
  }

  /** A dataset's chunks leave its cache during its own calls, or when the file is flushed. */
  private List<Rescue> suspects(History.Write write) {
    return write.origin() instanceof History.During during
        ? Stream.ofNullable(datasets.get(key(during.dataset()))).toList()
        : List.copyOf(datasets.values());
  }

  private boolean fits(Rescue rescue, Claim claim, boolean named) {
    if (rescue.isFiltered()) {
      return judge.isThere(claim) && judge.decodes(rescue, claim) != Certainty.LOST;
    }
    if (rescue.dataset().layout() instanceof Layout.Compact) {
      return false;
    }
    boolean whole = claim.size() == rescue.bytes();
    boolean wanted =
        rescue.isChunked()
            ? whole
            : rescue.lastReached().isEmpty() && (whole || (named && claim.size() < rescue.bytes()));
    return wanted && claim.offset() > 0 && !PlainCarver.startsLikeMetadata(input, claim.offset());
  }

  private static String key(String path) {
    return path.startsWith("/") ? path.substring(1) : path;
  }
}
