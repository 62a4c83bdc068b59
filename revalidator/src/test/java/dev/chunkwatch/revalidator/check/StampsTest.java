package dev.chunkwatch.revalidator.check;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.config;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StampsTest {
  @TempDir Path folder;

  @Test
  void anUntouchedStoreKeepsTheStampOfItsVerdict() throws Exception {
    Path store = RevalidatorFixtures.store(folder.resolve("s"), 4);

    assertThat(verdict(store).getStamp()).isNotNull().isEqualTo(stamp(store));
  }

  @Test
  void eachChangeDeepInAStoreGivesAnotherStamp() throws Exception {
    Path store = RevalidatorFixtures.store(folder.resolve("s"), 4);
    Long whole = verdict(store).getStamp();
    FileTime modified = Files.getLastModifiedTime(store.resolve("a/0"));
    RevalidatorFixtures.flip(store.resolve("a/0"), 1);
    Files.setLastModifiedTime(store.resolve("a/0"), modified);
    Long flipped = stamp(store);
    Files.delete(store.resolve("a/1"));
    Long deleted = stamp(store);
    Files.write(store.resolve("a/2"), new byte[0]);

    assertThat(new Long[] {whole, flipped, deleted, stamp(store)}).doesNotHaveDuplicates();
  }

  @Test
  void anArrayBehindALinkCountsAndALoopDoesNoHarm() throws Exception {
    Path store = RevalidatorFixtures.store(folder.resolve("s"), 4);
    Path array = Files.move(store.resolve("a"), folder.resolve("moved"));
    Files.createSymbolicLink(store.resolve("a"), array);
    Files.createSymbolicLink(array.resolve("loop"), array);
    Long before = stamp(store);

    Files.delete(array.resolve("1"));

    assertThat(stamp(store)).isNotEqualTo(before);
  }

  @Test
  void aMissingTargetKeepsItsStampUntilItTurnsUp() throws Exception {
    Path store = folder.resolve("late/s");
    Long missing = verdict(store).getStamp();
    assertThat(stamp(store)).isEqualTo(missing);

    RevalidatorFixtures.store(store, 1);

    assertThat(stamp(store)).isNotEqualTo(missing);
  }

  private static Long stamp(Path target) throws InterruptedException {
    return new RequestHandler(config(0)).stamp(key(target), new StampRequest("id")).getValue();
  }
}
