package dev.chunkwatch.revalidator.rights;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.storage.ReadGuard;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.access.MovedTargetFinder;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files are this process's, and the user is another, in no group or in theirs. */
class UserGuardTest {
  private static final int UID = 54321;
  private static final UnixUser STRANGER = new UnixUser(UID, List.of(UID));

  @TempDir Path folder;

  @BeforeEach
  void openTheFolder() {
    chmod("755", folder);
  }

  @ParameterizedTest
  @CsvSource({
    "755, 644, true, true, true",
    "711, 644, true, true, true",
    "750, 644, false, true, false",
    "755, 640, false, true, false",
    "755, 604, true, false, false",
    "700, 644, false, false, false"
  })
  void eachFolderAndTheFileAreJudgedByTheUsersClass(
      String above, String mode, boolean stranger, boolean member, boolean unknown)
      throws IOException {
    Path file = Files.writeString(Files.createDirectory(folder.resolve("in")).resolve("a"), "data");
    chmod(above, file.getParent());
    chmod(mode, file);
    var inGroup = new UnixUser(UID, List.of((Integer) Files.getAttribute(file, "unix:gid")));

    assertThat(reads(STRANGER, file)).isEqualTo(stranger);
    assertThat(reads(inGroup, file)).isEqualTo(member);
    assertThat(reads(null, file)).isEqualTo(unknown);
  }

  @Test
  void aLinkLeadsThroughNoClosedFolderAndNotIntoThisProcess() throws IOException {
    Path file = Files.writeString(folder.resolve("a"), "data");
    chmod("644", file);
    Path closed = Files.createDirectory(folder.resolve("closed"));
    chmod("700", closed);
    Files.createSymbolicLink(closed.resolve("out"), folder);
    Command.of("ln", "-s", "closed/out/", folder.resolve("through")).output();
    Command.of("ln", "-s", "through/", folder.resolve("twice")).output();

    assertThat(reads(STRANGER, Files.createSymbolicLink(folder.resolve("plain"), file))).isTrue();
    for (String name :
        List.of("through/a", "twice/a", "closed/../a", "closed/absent", "/proc/self/root" + file)) {
      assertThatThrownBy(() -> new UserGuard(STRANGER).reach(folder.resolve(name)), name)
          .isInstanceOf(AccessDeniedException.class);
    }
  }

  @Test
  void anAclCountsAndItsMaskIsNotTakenForTheGroupsRights() throws IOException {
    Path file = Files.writeString(folder.resolve("a"), "data");
    String setAcl =
        """
        import os, struct, sys
        entries = [(1, 6, -1), (2, 4, 54321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
        acl = struct.pack("<i", 2) + b"".join(struct.pack("<hhi", *e) for e in entries)
        os.setxattr(sys.argv[1], "system.posix_acl_access", acl)
        """;
    Assumptions.assumeTrue(
        Python.CURRENT.command("-c", setAcl, file).run().status() == 0,
        "this file system has no ACLs");
    var inGroup = new UnixUser(UID + 1, List.of((Integer) Files.getAttribute(file, "unix:gid")));

    assertThat(reads(STRANGER, file)).isTrue();
    assertThat(reads(inGroup, file)).isFalse();
  }

  @Test
  void anNfsAclThatNamesSomebodyIsNotUnderstood() {
    assertThat(Permissions.namesNobody(nfsAcl("OWNER@", "GROUP@", "EVERYONE@"))).isTrue();
    assertThat(Permissions.namesNobody(nfsAcl("EVERYONE@", "ada@example.org"))).isFalse();
  }

  @Test
  void aClosedChunkIsNotReadAndOnlyAGroupsRightsLeaveDoubt() throws Exception {
    Path store = RevalidatorFixtures.store(folder.resolve("a.zarr"), 2);
    chmod("-R", "a+rX", store);
    assertThat(check(store, new UserGuard(STRANGER)).getOutcome()).isEqualTo(Outcome.INTACT);
    Files.writeString(store.resolve("a/1"), "cut");

    for (String mode : List.of("600", "640")) {
      chmod(mode, store.resolve("a/1"));
      UserGuard guard = new UserGuard(STRANGER);
      assertThat(check(store, guard).getOutcome()).isEqualTo(Outcome.UNVERIFIED);
      assertThat(guard.isInDoubt()).isEqualTo(mode.equals("640"));
    }
  }

  @Test
  void aFileThatNamesAClosedOneLearnsNothingOfIt() throws Exception {
    String write =
        """
        import h5py, os, sys
        os.chdir(sys.argv[1])
        os.umask(0o22)
        os.mkdir("closed", 0o700)
        with h5py.File("closed/s.h5", "w") as f:
            f["secret"] = range(4)
        open("closed/s.raw", "wb").write(bytes(4))
        with h5py.File("links.h5", "w") as f:
            f["link"] = h5py.ExternalLink("closed/s.h5", "/secret")
            layout = h5py.VirtualLayout((4,), "i8")
            layout[:] = h5py.VirtualSource("closed/s.h5", "secret", (4,))
            f.create_virtual_dataset("virtual", layout)
            f.create_dataset("raw", (4,), "u1", external=[("closed/s.raw", 0, 4)])
        """;
    Python.CURRENT.command("-c", write, folder).output();
    Path links = folder.resolve("links.h5");
    assertThat(check(links, ReadGuard.NONE).getOutcome()).isEqualTo(Outcome.INTACT);

    Verdict present = check(links, new UserGuard(STRANGER));
    Files.delete(folder.resolve("closed/s.h5"));
    Files.delete(folder.resolve("closed/s.raw"));
    Verdict absent = check(links, new UserGuard(STRANGER));

    assertThat(present.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(present).usingRecursiveComparison().ignoringFields("checkedAt").isEqualTo(absent);
  }

  @Test
  void aCensusAndTheSearchForAMovedTargetListNoClosedFolder() throws Exception {
    Path hidden = Files.createDirectory(folder.resolve("hidden"));
    Path moved = Files.writeString(hidden.resolve("new.h5"), "data");
    chmod("711", hidden);
    var search =
        RevalidationRequest.newBuilder()
            .setId("id")
            .setIdentity(MovedTargetFinder.identityOf(moved))
            .build();
    Key former = RevalidatorFixtures.key(hidden.resolve("old.h5"));
    var census = new CensusRequest(hidden + "/*.h5", "here");
    RequestHandler owner = new RequestHandler(RevalidatorFixtures.config(0));
    RequestHandler stranger = owner.guardedBy(new UserGuard(STRANGER));

    assertThat(RevalidatorFixtures.verdict(owner, former, search).getMovedTo()).endsWith("new.h5");
    assertThat(RevalidatorFixtures.verdict(stranger, former, search).getMovedTo()).isNull();
    assertThat(owner.census(census).getCount()).isOne();
    assertThat(stranger.census(census).getCount()).isNull();
  }

  private static Verdict check(Path target, ReadGuard guard) throws Exception {
    RequestHandler handler = new RequestHandler(RevalidatorFixtures.config(0)).guardedBy(guard);
    return RevalidatorFixtures.verdict(
        handler, RevalidatorFixtures.key(target), RevalidatorFixtures.request("id", null, 0, null));
  }

  private static boolean reads(UnixUser user, Path file) throws IOException {
    try {
      return new UserGuard(user).open(file, Files::readString).equals("data");
    } catch (AccessDeniedException e) {
      return false;
    }
  }

  private static ByteBuffer nfsAcl(String... names) {
    ByteBuffer acl = ByteBuffer.allocate(256).putInt(names.length);
    for (String name : names) {
      acl.putInt(0).putInt(0).putInt(1).putInt(name.length());
      acl.put(name.getBytes(StandardCharsets.US_ASCII)).put(new byte[-name.length() & 3]);
    }
    return acl.flip();
  }

  private static void chmod(Object... arguments) {
    Command.of("chmod").with(arguments).output();
  }
}
