package dev.chunkwatch.revalidator.digests;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.config;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.flip;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Differences;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Provenance;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.journal.FileVersions;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits and damage in a store, over several checks that each hear what the last one found. */
class EditsTest {
  @TempDir Path store;

  private final List<Object> writes = new ArrayList<>();
  private Differences earlier;
  private boolean killed;
  private String lastJob = "job";

  @BeforeEach
  void write() throws IOException {
    RevalidatorFixtures.store(store, 4);
    for (String key : List.of("a/.zarray", "a/0", "a/1", "a/2", "a/3")) {
      byte[] bytes = Files.readAllBytes(store.resolve(key));
      int digest = RevalidatorFixtures.crc(bytes, 0, bytes.length);
      long version = FileVersions.of(store.resolve(key));
      writes.add(new ChunkWrite(key, (long) bytes.length, digest, false, 0L, 1L, version, null));
    }
  }

  @Test
  void oneChunkIsEditedWhileAnotherRots() throws Exception {
    edit("a/0");
    rot("a/1");

    Verdict verdict = check();

    assertThat(verdict.getEdited().getNames()).containsExactly("a/0");
    assertThat(verdict.getMismatched().getNames()).containsExactly("a/1");
  }

  @Test
  void anEditIsIntactEvenIfTheFileServersClockIsBehind() throws Exception {
    edit("a/0");
    Files.setLastModifiedTime(store.resolve("a/0"), FileTime.fromMillis(1001));

    assertThat(check().getOutcome()).isEqualTo(Outcome.INTACT);
    assertThat(check().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void anEditedOrTouchedChunkCanStillRot() throws Exception {
    edit("a/0");
    touch("a/1");
    assertThat(check().getMismatched()).isNull();

    rot("a/0");
    rot("a/1");

    assertThat(check().getMismatched().getNames()).containsExactly("a/0", "a/1");
  }

  @Test
  void aTouchExcusesNoDamageButWritingTheChunkAgainMendsIt() throws Exception {
    rot("a/1");
    check();

    touch("a/1");
    assertThat(check().getMismatched().getNames()).containsExactly("a/1");

    edit("a/1");
    assertThat(check().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aChunkThatIsGoneOrEmptyIsDamageWhoeverWroteLast() throws Exception {
    lastJob = "later";
    Files.delete(store.resolve("a/0"));
    Files.write(store.resolve("a/1"), new byte[0]);

    assertThat(check().getMismatched().getNames()).containsExactly("a/0", "a/1");
  }

  @Test
  void anArrayThatWasShrunkHasLostNothing() throws Exception {
    Path metadata = store.resolve("a/.zarray");
    Files.writeString(metadata, Files.readString(metadata).replace("[16384]", "[12288] "));
    Files.delete(store.resolve("a/3"));

    assertThat(check().getOutcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void anEditThatBreaksMetadataIsDamage() throws Exception {
    Files.writeString(store.resolve("a/.zarray"), "{");

    assertThat(check().getMismatched().getNames()).contains("a/.zarray");
  }

  @Test
  void aKilledWriterExcusesItsLastChangesButNoRotAndNoLaterLoss() throws Exception {
    killed = true;
    edit("a/0");
    Files.delete(store.resolve("a/1"));
    rot("a/2");
    assertThat(check().getMismatched().getNames()).containsExactly("a/2");

    killed = false;
    Files.delete(store.resolve("a/3"));

    assertThat(check().getMismatched().getNames()).containsExactly("a/2", "a/3");
  }

  private void edit(String key) throws IOException {
    flip(store.resolve(key), 5);
    touch(key);
  }

  private void touch(String key) throws IOException {
    FileTime modified = Files.getLastModifiedTime(store.resolve(key));
    Files.setLastModifiedTime(
        store.resolve(key), FileTime.from(modified.toInstant().plusSeconds(9)));
  }

  private void rot(String key) throws IOException {
    FileTime modified = Files.getLastModifiedTime(store.resolve(key));
    flip(store.resolve(key), 9);
    Files.setLastModifiedTime(store.resolve(key), modified);
  }

  private Verdict check() throws Exception {
    RevalidationRequest request = RevalidatorFixtures.request("id", null, 1, lastJob);
    request.setProvenance(new Provenance(List.of(), killed, earlier));
    var digests = new DigestPage("writer", "job", writes);
    Verdict verdict =
        RevalidatorFixtures.verdict(new RequestHandler(config(0)), key(store), request, digests);
    earlier = verdict.getDifferences();
    return verdict;
  }
}
