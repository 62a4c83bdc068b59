package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.DatasetFilter;
import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.DatasetResize;
import dev.chunkwatch.avro.DatasetStorage;
import dev.chunkwatch.avro.DatasetType;
import dev.chunkwatch.avro.LinkMove;
import dev.chunkwatch.avro.Storage;
import dev.chunkwatch.avro.WriteAttribution;
import dev.chunkwatch.journal.Entry;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** Translates the entries about an HDF5 file's datasets, which salvage reads. */
final class DatasetEntryTranslator {
  /** Takes an event for the target behind a handle. */
  interface HandleEventSink {
    void send(int handle, Object body);
  }

  private DatasetEntryTranslator() {}

  /** Sends the event for a dataset entry. Returns false for any other entry. */
  static boolean translate(Entry entry, HandleEventSink sink) {
    if (entry instanceof Entry.WriteAttributed e) {
      sink.send(
          e.handle(),
          new WriteAttribution(e.dataset(), e.offset(), e.mask(), numbers(e.position())));
    } else if (entry instanceof Entry.DatasetResized e) {
      sink.send(e.handle(), new DatasetResize(e.dataset(), numbers(e.shape())));
    } else if (entry instanceof Entry.DatasetTyped e) {
      sink.send(e.handle(), new DatasetType(e.dataset(), e.offset(), bytes(e.bytes())));
    } else if (entry instanceof Entry.DatasetDescribed e) {
      sink.send(e.handle(), layout(e));
    } else if (entry instanceof Entry.DatasetStored e) {
      sink.send(
          e.handle(), new DatasetStorage(e.dataset(), e.offset(), e.length(), false, 0, List.of()));
    } else if (entry instanceof Entry.DataPlaced e) {
      sink.send(
          e.handle(),
          new DatasetStorage(
              e.dataset(), e.offset(), e.length(), true, e.mask(), numbers(e.position())));
    } else if (entry instanceof Entry.LinkMoved e) {
      sink.send(e.handle(), new LinkMove(e.from(), e.to()));
    } else {
      return false;
    }
    return true;
  }

  private static DatasetLayout layout(Entry.DatasetDescribed entry) {
    return new DatasetLayout(
        entry.dataset(),
        entry.created(),
        entry.whole(),
        Storage.valueOf(entry.storage().name()),
        entry.typeBytes(),
        entry.path(),
        numbers(entry.shape()),
        numbers(entry.maxShape()),
        numbers(entry.chunk()),
        entry.filters().lines().map(DatasetEntryTranslator::filter).toList(),
        bytes(entry.fill()));
  }

  private static DatasetFilter filter(String line) {
    List<Long> numbers = numbers(line);
    if (numbers.size() < 2) {
      throw new IllegalArgumentException("not a filter: " + line);
    }
    return new DatasetFilter(
        numbers.get(0).intValue(), numbers.get(1).intValue(), numbers.subList(2, numbers.size()));
  }

  private static List<Long> numbers(String text) {
    return text.isEmpty()
        ? List.of()
        : Arrays.stream(text.split(" ", -1)).map(Long::parseUnsignedLong).toList();
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }
}
