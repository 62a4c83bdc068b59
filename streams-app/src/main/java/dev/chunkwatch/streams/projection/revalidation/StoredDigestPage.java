package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.schemas.AvroCodec;
import java.util.ArrayList;
import java.util.List;

/** One writer's page of digests, kept in encoded pieces so that adding to it decodes nothing. */
final class StoredDigestPage {
  private final List<byte[]> pieces = new ArrayList<>();
  private int changes;

  int changes() {
    return changes;
  }

  StoredDigestPage add(DigestPage piece) {
    pieces.add(AvroCodec.REQUESTS.encode(new Request(piece, null, null, null)));
    changes += piece.getChanges().size();
    return this;
  }

  DigestPage whole() {
    List<DigestPage> all = pieces.stream().map(StoredDigestPage::decode).toList();
    return new DigestPage(
        all.get(0).getWriter(),
        all.get(0).getJob(),
        all.stream().flatMap(piece -> piece.getChanges().stream()).toList());
  }

  private static DigestPage decode(byte[] piece) {
    return (DigestPage) AvroCodec.REQUESTS.decode(piece).getBody();
  }
}
