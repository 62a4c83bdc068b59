package dev.chunkwatch.streams.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** When the broker or monitors are down. Drawn beforehand, so that a fault can outlast them. */
final class Outages {
  private static final int ALL = -1;

  /** How long it may take after an outage until every agent is back. */
  static final int RECONNECTION = 3000;

  private final List<Outage> all = new ArrayList<>();

  /** Without the broker no monitor works either. */
  private record Outage(long start, long end, boolean broker, int partition) {
    boolean holds(long time) {
      return start <= time && time < end;
    }
  }

  /** Up to two, each perhaps longer than every time-out. */
  Outages(Random random, int partitions, boolean brokerOnly) {
    long time = 0;
    for (int count = random.nextInt(3); count > 0; count--) {
      long start = time + random.nextInt(40_000);
      time = start + 500 + random.nextInt(45_000);
      boolean broker = brokerOnly || random.nextInt(3) == 0;
      int partition = broker || random.nextBoolean() ? ALL : random.nextInt(partitions);
      all.add(new Outage(start, time, broker, partition));
    }
  }

  boolean isMonitorUp(int partition, long time) {
    return all.stream()
        .noneMatch(o -> o.holds(time) && (o.partition() == ALL || o.partition() == partition));
  }

  /** This time if the broker is up, and otherwise when it is back. */
  long brokerBack(long time) {
    for (Outage outage : all) {
      time = outage.broker() && outage.holds(time) ? outage.end() : time;
    }
    return time;
  }

  /** When so much time will have passed with the broker up, and if asked, all monitors too. */
  long after(long time, long millis, boolean monitorsToo) {
    long end = time + millis;
    for (Outage outage : all) {
      long back = outage.end() + RECONNECTION;
      if ((monitorsToo || outage.broker()) && outage.start() < end && back > time) {
        end += back - Math.max(time, outage.start());
      }
    }
    return end;
  }
}
