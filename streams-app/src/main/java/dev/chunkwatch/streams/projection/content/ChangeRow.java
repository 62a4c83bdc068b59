package dev.chunkwatch.streams.projection.content;

import com.fasterxml.jackson.annotation.JsonSetter;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.schemas.AvroCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row of the {@link ChangeLog}. */
final class ChangeRow {
  private static final int SHORT_BYTES = 512;

  private byte[] run = {};

  static ChangeRow of(ChangeRun changes) {
    ChangeRow row = new ChangeRow();
    row.run = ChangePacking.pack(changes);
    return row;
  }

  /** This row with more changes, or null unless it is short and of their writer. */
  @Nullable ChangeRow plus(ChangeRun more) {
    byte[] both = run.length < SHORT_BYTES ? ChangePacking.append(run, more) : null;
    if (both == null) {
      return null;
    }
    ChangeRow row = new ChangeRow();
    row.run = both;
    return row;
  }

  ChangeRun unpack() {
    return ChangePacking.unpack(run);
  }

  boolean holdsTheSameAs(@Nullable ChangeRow other) {
    return other != null && Arrays.equals(run, other.run);
  }

  /** Release 0.1.0 stored a row as encoded requests, each with a piece of one writer's page. */
  @JsonSetter("pieces")
  void migrate(List<byte[]> pieces) {
    List<Change> changes = new ArrayList<>();
    DigestPage page = new DigestPage("", "", List.of());
    for (byte[] piece : pieces) {
      page = (DigestPage) AvroCodec.REQUESTS.decode(piece).getBody();
      page.getChanges().forEach(body -> changes.add(new Change(body, null)));
    }
    run = ChangePacking.pack(new ChangeRun(page.getWriter(), page.getJob(), changes));
  }
}
