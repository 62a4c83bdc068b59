package dev.chunkwatch.cli.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.revalidator.access.TargetAccess;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordedDamageTest {
  private static final KnownDamage THIRD = new KnownDamage(Set.of("x/2"), Optional.empty());

  @TempDir Path temp;

  @BeforeEach
  void write() throws Exception {
    Files.write(file(), new byte[100]);
  }

  @Test
  void aVerdictNamesChunksOnlyInTheVersionThatItRead() throws Exception {
    Verdict verdict = verdict(1, "x/2");
    assertThat(RecordedDamage.of(file(), verdict)).isEqualTo(THIRD);

    Files.write(file(), new byte[101]);
    assertThat(RecordedDamage.of(file(), verdict)).isEqualTo(KnownDamage.IN_OTHER_VERSION);
  }

  @Test
  void aCutListLeavesDoubtButACutFileDoesNot() throws Exception {
    KnownDamage some = RecordedDamage.of(file(), verdict(900, "x/2"));
    assertThat(some.chunks()).containsExactly("x/2");
    assertThat(some.doubt()).isPresent();

    assertThat(RecordedDamage.of(file(), verdict(900, "x/2", "bytes 90-200"))).isEqualTo(THIRD);
  }

  @Test
  void anAlertNamesChunksUnlessTheFileHasChangedSinceItFired() throws Exception {
    Alert alert = new Alert();
    alert.setEvidence("{\"chunks\":[\"x/2\"],\"count\":1}");
    alert.setFiredAt(Instant.now().plusSeconds(60));
    assertThat(RecordedDamage.of(file(), alert)).isEqualTo(THIRD);

    alert.setFiredAt(Instant.EPOCH);
    assertThat(RecordedDamage.of(file(), alert)).isEqualTo(KnownDamage.IN_OTHER_VERSION);
  }

  private Path file() {
    return temp.resolve("a.h5");
  }

  private Verdict verdict(long count, String... names) throws Exception {
    Verdict verdict = VerdictConverter.unverified("", "", FindingKind.UNREADABLE, "");
    verdict.setMismatched(new ChunkList(count, List.of(names)));
    verdict.setStamp(TargetSnapshot.of(file(), new TargetAccess("", List.of())).stamp());
    return verdict;
  }
}
