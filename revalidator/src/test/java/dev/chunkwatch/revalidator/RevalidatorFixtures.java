package dev.chunkwatch.revalidator;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.revalidator.access.TargetAccess;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;

/** Small targets, their digests, and a way to ask about them without Kafka. */
public final class RevalidatorFixtures {
  public static final int CHUNK_BYTES = 4096;

  private RevalidatorFixtures() {}

  public static RevalidatorConfig config(long rate, Path... roots) {
    return new RevalidatorConfig("here", 2, rate, List.of(roots));
  }

  public static Key key(Path target) {
    return Key.target(null, target.toString());
  }

  /** A group with the uncompressed array "a", whose chunk N holds {@code bytes(N)}. */
  public static Path store(Path root, int chunks) throws IOException {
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

  public static byte[] bytes(long seed) {
    byte[] bytes = new byte[CHUNK_BYTES];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  public static int crc(byte[] bytes, long from, long to) {
    CRC32C digest = new CRC32C();
    digest.update(bytes, (int) from, (int) (to - from));
    return (int) digest.getValue();
  }

  /** A rename into place of {@code bytes(seed)}. */
  public static ChunkWrite write(String key, long seed, long replaced, long produced) {
    int digest = crc(bytes(seed), 0, CHUNK_BYTES);
    return new ChunkWrite(key, (long) CHUNK_BYTES, digest, false, 0L, replaced, produced, null);
  }

  public static DigestPage page(String writer, Object... changes) {
    return new DigestPage(writer, "job", List.of(changes));
  }

  public static RevalidationRequest request(String id, Long wholeBelow, long pages, String job) {
    return new RevalidationRequest(id, wholeBelow, pages, job, null, false, null, null, null);
  }

  public static TargetSnapshot snapshot(Path target) throws InterruptedException {
    return TargetSnapshot.of(target, new TargetAccess(config(0)));
  }

  public static void flip(Path file, long offset) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
      open.seek(offset);
      int old = open.read();
      open.seek(offset);
      open.write(old ^ 1);
    }
  }

  public static Verdict verdict(Path target, DigestPage... digests) throws Exception {
    var request = request("id", null, (long) digests.length, "job");
    return verdict(new RequestHandler(config(0)), key(target), request, digests);
  }

  public static Verdict verdict(
      RequestHandler handler, Key key, RevalidationRequest request, DigestPage... digests)
      throws Exception {
    try (DigestPages pages = pages(digests)) {
      return handler.verdict(key, request, pages);
    }
  }

  public static List<String> mismatches(Path target, DigestPage... digests) throws Exception {
    var mismatched = verdict(target, digests).getMismatched();
    return mismatched == null ? List.of() : mismatched.getNames();
  }

  public static DigestPages pages(DigestPage... digests) {
    DigestPages pages = new DigestPages(new DigestPageStore());
    for (DigestPage page : digests) {
      pages.add(page);
    }
    return pages;
  }
}
