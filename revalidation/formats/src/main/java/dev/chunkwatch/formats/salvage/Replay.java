package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import java.io.IOException;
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
  private final Map<String, Rescue> datasets = new LinkedHashMap<>();
  private final Set<Rescue> placed = new HashSet<>();
  private final Map<Rescue, Appender> appenders = new HashMap<>();

  /** The number of the write that stored the last chunk that each dataset's index lists. */
  private final Map<Rescue, Long> indexedUpTo = new HashMap<>();

  private long number;

  Replay(History history, Input input, Judge judge, Claims claims, Notes notes) {
    this.history = history;
    this.input = input;
    this.judge = judge;
    this.claims = claims;
    this.notes = notes;
  }

  /** Brings the tree up to date with the job's datasets. False if none is known. */
  boolean describe(Tree tree) throws IOException {
    for (History.Dataset seen : history.datasets()) {
      Optional<Rescue> rescue = tree.find(seen.path()).or(() -> tree.add(seen));
      if (rescue.isPresent() && agrees(rescue.get(), seen)) {
        rescue.get().resize(seen.shape());
        datasets.put(key(seen.path()), rescue.get());
      } else if (rescue.isPresent()) {
        notes.add(
            "the job replaced " + rescue.get().name() + "; the one of the last flush is kept");
      }
    }
    return !datasets.isEmpty();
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
            && dataset.filters().size() == seen.filters().size()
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
      boolean sure = history.complete() && write.crc32c().isPresent();
      claims.add(
          rescue,
          new Claim(
              rescue.isChunked() ? place.position() : List.of(),
              write.offset(),
              write.length(),
              place.mask(),
              write.crc32c(),
              sure ? Certainty.RECOVERED : Certainty.INFERRED,
              false));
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
