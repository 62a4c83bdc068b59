package dev.chunkwatch.streams.projection.content;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.streams.engine.EventTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChangePackingTest {
  @Test
  void everyKindOfChangeComesBack() {
    List<Change> changes = new ArrayList<>();
    changes.add(new Change(new RangeWrite(Long.MAX_VALUE, -5L, -1, true), null));
    changes.add(new Change(new RangeWrite(0L, 1L << 40, null, false), null));
    changes.add(new Change(new Resize(1L << 33), null));
    changes.add(new Change(new ChunkOpen("ü".repeat(3000)), new EventTime(-7, 5, 90, 100)));
    changes.add(new Change(new ChunkOpen("üö"), new EventTime(-7, 3_000_005, 93, 100)));
    changes.add(new Change(new ChunkOpen(""), new EventTime(8, 4, 300, 200)));
    changes.add(new Change(new ChunkRemove("x/0", 0L, 6L), null, true));
    List<Long> versions = List.of(0L, 1L, 6L, 0xffff_fffeL);
    for (long basedOn : versions) {
      for (long replaced : versions) {
        Integer digest = basedOn == 1 ? null : Integer.MIN_VALUE;
        var write =
            new ChunkWrite("x/1", 9L, digest, replaced == 6, basedOn, replaced, basedOn, digest);
        changes.add(new Change(write, null));
        changes.add(new Change(new ChunkRemove("x/", basedOn, replaced), null));
      }
    }
    ChangeRun run = new ChangeRun("writer", "job", changes);

    assertThat(ChangePacking.unpack(ChangePacking.pack(run))).isEqualTo(run);

    byte[] twice = ChangePacking.append(ChangePacking.pack(run), run);
    assertThat(ChangePacking.unpack(twice).changes())
        .isEqualTo(Stream.of(run, run).flatMap(each -> each.changes().stream()).toList());
    assertThat(ChangePacking.append(twice, new ChangeRun("another", "job", List.of()))).isNull();
  }
}
