package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NumberType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;

/** The mean and spread of a chunk's numbers, by which the chunks of two variables may differ. */
record ValueSummary(NumberType type, double mean, double spread) {
  private static final int MAX_SAMPLES = 2048;

  /** Empty if the dataset holds no numbers, or the chunk nothing but fill. */
  static Optional<ValueSummary> of(DatasetRecovery dataset, ByteBuffer values) {
    NumberType type =
        dataset.node().header().all(MessageType.DATATYPE).stream()
            .filter(message -> (message.flags() & HeaderMessage.SHARED) == 0)
            .findFirst()
            .flatMap(message -> NumberType.of(message.bytes()))
            .orElse(null);
    if (type == null) {
      return Optional.empty();
    }
    int count = values.limit() / type.size();
    int step = (count / MAX_SAMPLES) | 1;
    ByteBuffer fill = dataset.dataset().fill().value();
    double[] numbers =
        IntStream.iterate(0, i -> i < count, i -> i + step)
            .filter(i -> !values.slice(i * type.size(), type.size()).equals(fill))
            .mapToDouble(i -> type.read(values, i * type.size()))
            .filter(Double::isFinite)
            .toArray();
    double mean = Arrays.stream(numbers).average().orElse(Double.NaN);
    double spread = Arrays.stream(numbers).map(x -> Math.abs(x - mean)).average().orElse(0);
    return Double.isFinite(mean + spread)
        ? Optional.of(new ValueSummary(type, mean, spread))
        : Optional.empty();
  }

  double distance(ValueSummary other) {
    return Math.abs(mean - other.mean) + Math.abs(spread - other.spread);
  }

  /** The distance from 0 to 1, which can be compared between types. */
  double relativeDistance(ValueSummary other) {
    double scale = Math.abs(mean) + Math.abs(other.mean) + spread + other.spread;
    return scale == 0 ? 0 : distance(other) / scale;
  }

  boolean isUnlike(ValueSummary other) {
    return distance(other) > spread + other.spread;
  }
}
