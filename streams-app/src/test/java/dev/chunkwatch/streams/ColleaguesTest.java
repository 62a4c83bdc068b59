package dev.chunkwatch.streams;

import static dev.chunkwatch.streams.ScriptedWorld.FILE;
import static dev.chunkwatch.streams.ScriptedWorld.STORE;
import static dev.chunkwatch.streams.ScriptedWorld.bytes;
import static dev.chunkwatch.streams.ScriptedWorld.killed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Unrepaired;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.ScriptedWorld.Actor;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What one user's journal and checks may do to another's alerts, and what the other is told. */
class ColleaguesTest {
  private static final Key SECRET = Key.target(null, "/scratch/eve/secret.h5");
  private static final Key MOVED = Key.target(null, "/scratch/moved.h5");
  private static final Open CREATE = new Open(Family.HDF5, Access.CREATE, false, "/scratch");

  private final ScriptedWorld world = new ScriptedWorld();
  private final Actor ada = process("adas", "node1", "ada");
  private final Actor eve = process("eves", "node2", "eve");

  @Test
  void aMoveIntoAPrivateFolderEndsTheAlertWithoutTheNewName() {
    killAda();
    world.verdict = found -> isAt(found, FILE) ? missing(found) : found;
    eve.renames(FILE, SECRET);
    world.pass(5);

    assertThat(of("ada"))
        .singleElement()
        .extracting(Alert::getUnrepaired)
        .isEqualTo(Unrepaired.DELETED);
    assertThat(world.published.toString()).doesNotContain("secret");
    assertThat(recordsOf(ada)).doesNotContain("secret");
  }

  @Test
  void aMoveThatTheOwnerCanSeeIsFollowedAndCostsTheMoverNothing() {
    killAda();
    world.verdict =
        found -> isAt(found, FILE) ? missing(found).setMovedTo(MOVED.path()) : unclosed(found);
    eve.renames(FILE, MOVED);
    world.pass(40);

    assertThat(world.states()).containsExactly("missing-close critical firing");
    assertThat(world.alert("missing-close").getPath()).isEqualTo(MOVED.path());
    assertThat(world.files.get(MOVED).getJob()).isEqualTo("adas");
    assertThat(recordsOf(eve)).doesNotContain("adas");
  }

  @Test
  void aPlaceThatOnlyAColleaguesCheckFindsIsNotFollowed() {
    killAda();
    world.verdict =
        found -> isFor("eve") ? missing(found).setMovedTo(SECRET.path()) : missing(found);
    world.append(FILE, new Revalidate("asked", "eve", "login"));
    world.pass(40);

    assertThat(world.published.toString()).doesNotContain("secret");
  }

  @Test
  void forgedRenamesAndRemovalsChangeNothing() {
    killAda();
    List<Alert> before = of("ada");
    eve.renames(FILE, SECRET);
    eve.does(FILE, new Remove());
    world.pass(40);

    assertThat(of("ada")).isEqualTo(before);
    assertThat(world.files.get(FILE).getRemoved()).isFalse();
    assertThat(world.files.get(FILE).getBytesWritten()).isEqualTo(9000);
    assertThat(recordsOf(ada)).doesNotContain("eves");
  }

  @Test
  void aForgerWhoFirstClaimsTheFileAndThenFindsItGoneEndsNoAlert() {
    killAda();
    world.verdict = found -> isFor("eve") ? missing(found) : unclosed(found);
    eve.does(FILE, CREATE, new Close(true));
    eve.renames(FILE, SECRET);
    eve.does(FILE, CREATE, new Close(true));
    world.pass(120);
    eve.does(FILE, new Remove());
    world.pass(120);

    assertFiresAt("ada", FILE);
  }

  @Test
  void anAlertThatIsRenamedOntoAnothersEndsNeither() {
    killAda();
    eve.does(SECRET, CREATE, bytes(0, 9), killed(9));
    process("mover", "node2", "eve").renames(SECRET, FILE);
    world.pass(40);

    assertFiresAt("ada", FILE);
    assertFiresAt("eve", FILE);
  }

  @Test
  void ofASharedFileOnlyTheRenamersAlertMoves() {
    write(ada, 9000);
    eve.does(FILE, ScriptedWorld.update(Family.HDF5), bytes(0, 9), killed(9));
    world.pass(5);
    world.verdict = found -> isAt(found, FILE) ? missing(found) : found;
    process("mover", "node2", "eve").renames(FILE, SECRET);
    world.pass(40);

    assertFiresAt("eve", SECRET);
    assertThat(world.files.get(FILE).getJob()).isEqualTo("adas");
    assertThat(recordsOf(ada)).doesNotContain("secret");
  }

  @Test
  void aReadersAlertStaysBehindWhenTheOwnerRenames() {
    write(eve, 9000);
    world.chunkOutcome = Outcome.DAMAGED;
    world.verdict = ColleaguesTest::damaged;
    ada.does(FILE, cutChunk());
    world.pass(5);
    world.verdict = found -> isAt(found, FILE) ? missing(found) : damaged(found);
    eve.renames(FILE, SECRET);
    world.pass(120);

    assertFiresAt("eve", SECRET);
    assertThat(of("ada"))
        .singleElement()
        .extracting(Alert::getState)
        .isEqualTo(AlertState.RESOLVED);
    assertThat(of("ada").toString()).doesNotContain("secret");
  }

  @Test
  void theOwnerHearsOfDamageThatAColleaguesJobFound() {
    world.verdict = found -> found.setChunks(4).setBytes(4 * 7000);
    ada.does(STORE, ScriptedWorld.update(Family.ZARR), ScriptedWorld.exited(0));
    world.pass(40);
    world.chunkOutcome = Outcome.DAMAGED;
    world.verdict = found -> damaged(found).setChunks(4).setBytes(3 * 7000 + 100);
    eve.does(STORE, cutChunk());
    world.pass(5);

    assertFiresAt("ada", STORE);
    assertThat(of("ada").toString()).doesNotContain("eves", "node2");
    assertThat(of("eve").get(0).getSummary()).startsWith("The job could not decode chunk 2,");
    assertThat(world.alerts()).extracting(Alert::getBytesAtRisk).containsExactly(7000L, 7000L);
  }

  @Test
  void damageThatAColleaguesCheckReportsCountsOnceTheOwnersAgrees() {
    write(ada, 9000);
    world.verdict =
        found -> isFor("eve") ? damaged(found).setMismatched(ScriptedWorld.chunks("2")) : found;
    world.append(FILE, new Revalidate("forged", "eve", "login"));
    assertThat(world.published).isEmpty();
    world.pass(10);
    assertThat(world.published).isEmpty();

    world.verdict = ColleaguesTest::damaged;
    world.append(FILE, new Revalidate("true", "eve", "login"));
    world.pass(10);
    assertFiresAt("ada", FILE);
  }

  @Test
  void theOwnerHearsThatAColleaguesJobEmptiedHerFileUntilItIsBack() {
    write(ada, 9000);
    world.verdict = found -> found.setArrays(0);
    eve.does(FILE, new Truncate());
    write(eve, 96);

    assertFiresAt("ada", FILE);
    assertFiresAt("eve", FILE);
    assertThat(of("ada").get(0).getBytesAtRisk()).isEqualTo(9000);
    assertThat(of("ada").toString()).doesNotContain("eves", "node2");

    world.verdict = found -> found;
    write(eve, 9000);
    assertThat(of("ada"))
        .singleElement()
        .extracting(Alert::getState)
        .isEqualTo(AlertState.RESOLVED);
  }

  @Test
  void aForgedEmptyingAlertsOnlyItsForger() {
    write(ada, 9000);
    world.verdict = found -> isFor("eve") ? found.setArrays(0) : found;
    write(eve, 96);

    assertThat(world.alerts()).extracting(Alert::getUser).containsExactly("eve");
  }

  @Test
  void anAlertKeepsItsVerdictWhenAnotherUserWritesThere() {
    killAda();
    world.verdict = found -> found.setOutcome(Outcome.DAMAGED).setExplanation("secret is cut.");
    write(eve, 9000);

    assertThat(of("ada").get(0).getVerdict()).isEqualTo(Outcome.INCOMPLETE);
    assertThat(world.published.toString()).doesNotContain("secret");
  }

  @Test
  void anUnwatchedPrivateFileInItsPlaceIsNotShownToTheEarlierWriter() {
    killAda();
    world.stamp++;
    world.verdict =
        found ->
            isFor("ada") ? ReadersTest.refused(found) : unclosed(found).setExplanation("secret");
    world.append(FILE, new Revalidate("asked", "eve", "login"));

    assertThat(world.files.get(FILE).getAnswers()).containsExactly("asked");
    assertThat(world.files.get(FILE).getJobId()).isNull();
    assertThat(world.published.toString()).doesNotContain("secret");
  }

  @Test
  void aRefusedWriterIsStillNamedAndHasTheFileBackOnceSheCanReadIt() {
    world.verdict = found -> isFor("ada") ? ReadersTest.refused(found) : found;
    write(ada, 9000);
    world.append(FILE, new Revalidate("eves", "eve", "login"));
    assertThat(world.files.get(FILE).getRefusedJobId()).isEqualTo(JobId.text(ada.writer));

    world.verdict = found -> found;
    world.append(FILE, new Revalidate("adas", "ada", "login"));
    assertThat(world.files.get(FILE).getJob()).isEqualTo("adas");
    assertThat(world.files.get(FILE).getRefusedJobId()).isNull();
  }

  private Actor process(String job, String host, String user) {
    return world.process(job, host, it -> it.setUser(user).setCluster("hpc"));
  }

  private void killAda() {
    world.verdict = ColleaguesTest::unclosed;
    ada.does(FILE, CREATE, bytes(0, 9000), killed(9));
    world.pass(5);
  }

  private void write(Actor writer, long length) {
    writer.does(FILE, CREATE, bytes(0, length), new Close(true));
    world.pass(40);
  }

  private void assertFiresAt(String user, Key key) {
    assertThat(of(user))
        .extracting(alert -> alert.getState() + " " + alert.getPath())
        .containsExactly("FIRING " + key.path());
  }

  private List<Alert> of(String user) {
    return world.alerts().stream().filter(alert -> user.equals(alert.getUser())).toList();
  }

  private String recordsOf(Actor actor) {
    return world.jobRecords.entrySet().stream()
        .filter(record -> record.getKey().startsWith(JobId.text(actor.writer)))
        .toList()
        .toString();
  }

  private boolean isFor(String user) {
    return user.equals(world.work.get(world.work.size() - 1).user());
  }

  private static boolean isAt(Verdict.Builder verdict, Key key) {
    return verdict.getPath().equals(key.path());
  }

  private static DecodeFailure cutChunk() {
    return new DecodeFailure("2", "blosc", "", 0L, 100L, 0L);
  }

  private static Verdict.Builder unclosed(Verdict.Builder verdict) {
    return verdict.setOutcome(Outcome.INCOMPLETE).setIdentity("7 9000 then");
  }

  private static Verdict.Builder damaged(Verdict.Builder verdict) {
    return verdict.setOutcome(Outcome.DAMAGED).setUndecodable(ScriptedWorld.chunks("2"));
  }

  private static Verdict.Builder missing(Verdict.Builder verdict) {
    return verdict.setOutcome(Outcome.UNVERIFIED).setMissing(true).setMount("/scratch");
  }
}
