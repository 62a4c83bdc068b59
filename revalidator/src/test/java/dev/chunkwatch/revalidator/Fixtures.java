package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;

/** Small targets, their digests, and a way to ask about them without Kafka. */
final class Fixtures {
  static final int CHUNK_BYTES = 4096;

  private Fixtures() {}

  static RevalidatorConfig config(long rate, Path... roots) {
    return new RevalidatorConfig("here", 2, rate, List.of(roots));
  }

  static Key key(Path target) {
    return Key.target(null, target.toString());
  }

  /** A group with the uncompressed array "a", whose chunk N holds {@code bytes(N)}. */
  static Path store(Path root, int chunks) throws IOException {
    Files.createDirectories(root.resolve("a"));
    Files.writeString(root.resolve(".zgroup"), "{\"zarr_format\": 2}");
    Files.writeString(
        root.resolve("a/.zarray"),
        """
        {"zarr_format": 2, "shape": [%d], "chunks": [%d], "dtype": "|u1", "order": "C",
         "compressor": null, "filters": null, "fill_value": 0}
        """
            .formatted(chunks * CHUNK_BYTES, CHUNK_BYTES));
    for (int i = 0; i < chunks; i++) {
      Files.write(root.resolve("a/" + i), bytes(i));
    }
    return root;
  }

  static byte[] bytes(long seed) {
    byte[] bytes = new byte[CHUNK_BYTES];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  static int crc(byte[] bytes, long from, long to) {
    CRC32C digest = new CRC32C();
    digest.update(bytes, (int) from, (int) (to - from));
    return (int) digest.getValue();
  }

  /** A rename into place of {@code bytes(seed)}. */
  static ChunkWrite write(String key, long seed, long replaced, long produced) {
    int digest = crc(bytes(seed), 0, CHUNK_BYTES);
    return new ChunkWrite(key, (long) CHUNK_BYTES, digest, false, 0L, replaced, produced, null);
  }

  static DigestPage page(String writer, Object... changes) {
    return new DigestPage(writer, "job", List.of(changes));
  }

  static RevalidationRequest request(String id, Long wholeBelow, long pages, String job) {
    return new RevalidationRequest(id, wholeBelow, pages, job, null, false, null, null);
  }

  static Snapshot snapshot(Path target) throws InterruptedException {
    return Snapshot.of(target, new Reach(config(0)));
  }

  static byte[] encode(Object request) {
    return AvroCodec.REQUESTS.encode(new Request(request, null));
  }

  static void flip(Path file, long offset) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
      open.seek(offset);
      int old = open.read();
      open.seek(offset);
      open.write(old ^ 1);
    }
  }

  static Verdict verdict(Path target, DigestPage... digests) throws Exception {
    var request = request("id", null, (long) digests.length, "job");
    return verdict(new Examiner(config(0)), key(target), request, digests);
  }

  static Verdict verdict(
      Examiner examiner, Key key, RevalidationRequest request, DigestPage... digests)
      throws Exception {
    try (Pages pages = pages(digests)) {
      return examiner.verdict(key, request, pages);
    }
  }

  static List<String> mismatches(Path target, DigestPage... digests) throws Exception {
    var mismatched = verdict(target, digests).getMismatched();
    return mismatched == null ? List.of() : mismatched.getNames();
  }

  static Pages pages(DigestPage... digests) {
    Pages pages = new Pages(new PageStore());
    for (DigestPage page : digests) {
      pages.add(page);
    }
    return pages;
  }
}
