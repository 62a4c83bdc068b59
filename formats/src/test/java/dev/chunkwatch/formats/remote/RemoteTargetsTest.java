package dev.chunkwatch.formats.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.remote.FaultyProxy.Fault;
import dev.chunkwatch.formats.salvage.OutputAccess;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Targets on a real S3 server, read as a bucket and as a web site, against the same on disk. */
class RemoteTargetsTest {
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());

  @TempDir static Path work;
  private static Path disk;
  private static S3Server server;
  private static List<String> names;

  @BeforeAll
  static void start() throws IOException {
    System.setProperty("aws.disableEc2Metadata", "true");
    disk = Files.createDirectory(work.resolve("disk"));
    String script = "formats/src/test/resources/dev/chunkwatch/formats/remote/targets.py";
    Python.CURRENT.command(Project.file(script), disk).output();
    names = TargetSearch.under(Location.of(disk)).stream().map(Location::name).toList();
    server = new S3Server(work);
    server.upload(disk, "private");
    server.upload(disk, "public");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void aBucketGivesTheFindingsOfTheDisk() throws Exception {
    assertThat(names).hasSize(13);
    assertThat(onDisk("sound.h5").outcome()).isEqualTo(Outcome.INTACT);
    assertThat(onDisk("damaged3.zarr").outcome()).isEqualTo(Outcome.DAMAGED);
    assertSameAsDisk(signed("http://127.0.0.1:" + server.port()).parse("s3://private"));
  }

  @Test
  void failedThrottledAndCutRequestsAreRepeated() throws Exception {
    List<Fault> faults = List.of(Fault.ERROR, Fault.THROTTLE, Fault.HANG_UP, Fault.CUT);
    Set<String> seen = ConcurrentHashMap.newKeySet();
    AtomicInteger turn = new AtomicInteger();
    try (FaultyProxy proxy =
        proxy(
            request ->
                seen.add(request.replaceAll("(?im)^(x-amz-date|authorization).*", ""))
                    ? faults.get(turn.getAndIncrement() % faults.size())
                    : Fault.NONE)) {
      assertSameAsDisk(signed(proxy.url()).parse("s3://private/"));
    }
  }

  @Test
  void everyPageOfAListingIsRead() throws Exception {
    try (FaultyProxy proxy = proxy(request -> Fault.SMALL_PAGES)) {
      assertSameAsDisk(new Locations(keys(proxy.url()), true).parse("s3://public"));
      assertThat(proxy.requests())
          .anyMatch(request -> request.contains("continuation-token"))
          .noneMatch(request -> request.contains("Authorization"));
    }
  }

  @Test
  void aRequestThatKeepsFailingIsNeverAnAbsentChunk() throws Exception {
    for (String spoiled : List.of("a/c/1/0/0", "a/zarr.json", "list-type")) {
      try (FaultyProxy proxy = proxy(line -> line.contains(spoiled) ? Fault.DENY : Fault.NONE)) {
        assertUnreadable(signed(proxy.url()).parse("s3://private/sound3.zarr"));
        if (!spoiled.equals("list-type")) {
          assertUnreadable(signed(proxy.url()).parse(proxy.url() + "/public/sound3.zarr"));
        }
      }
    }
  }

  @Test
  void aWebServerGivesTheFindingsOfTheDiskEvenIfItIgnoresRanges() throws Exception {
    for (Fault fault : List.of(Fault.NONE, Fault.IGNORE_RANGE)) {
      try (FaultyProxy proxy = proxy(request -> fault)) {
        for (String name : names) {
          Location target = signed(proxy.url()).parse(proxy.url() + "/public/" + name);
          VerifyReport report = verify(target);
          if (name.equals("unlisted.zarr")) {
            assertThat(report.outcome()).isEqualTo(Outcome.UNVERIFIED);
            assertThat(report.findings().get(0).detail()).contains("no consolidated metadata");
            continue;
          }
          List<Finding> findings = new ArrayList<>(report.findings());
          assertThat(findings.removeIf(found -> found.detail().startsWith("HTTP cannot list")))
              .isEqualTo(name.endsWith(".zarr"));
          assertThat(findings).as(name).isEqualTo(onDisk(name).findings());
          assertThat(report.chunks()).as(name).isEqualTo(onDisk(name).chunks());
        }
      }
    }
  }

  @Test
  void anObjectThatIsReplacedIsNoticed() throws Exception {
    server.put("replaced", new byte[0]);
    server.put("replaced/a.h5", Files.readAllBytes(disk.resolve("sound.h5")));
    Location file = signed("http://127.0.0.1:" + server.port()).parse("s3://replaced/a.h5");
    file.open().read(0, ByteBuffer.allocate(8));
    String version = file.version();
    server.put("replaced/a.h5", Files.readAllBytes(disk.resolve("damaged.h5")));

    assertThat(verify(file).findings()).extracting(Finding::kind).containsOnly(FindingKind.CHANGED);
    assertThat(file.version()).isNotEqualTo(version);
  }

  @Test
  void secretsAreSentButNotShown() throws Exception {
    try (FaultyProxy proxy = proxy(request -> Fault.DENY)) {
      String url = proxy.url().replace("//", "//me:hush@") + "/a.h5?X-Amz-Signature=hush";
      VerifyReport report = verify(signed(proxy.url()).parse(url));

      assertThat(report.path()).isEqualTo(proxy.url() + "/a.h5");
      assertThat(report.toString()).doesNotContain("hush");
      assertThat(proxy.requests().get(0)).contains("Signature=hush", "Basic bWU6aHVzaA==");
      for (String bad : List.of("s3://me:hush@private/a", "http://me:hush@/a", "ftp://me:hush@a")) {
        assertThatThrownBy(() -> signed(proxy.url()).parse(bad)).hasMessageNotContaining("hush");
      }
    }
  }

  @Test
  void aProfileGivesTheKeysAndTheEndpoint() throws Exception {
    Path folder = Files.createDirectories(work.resolve("home/.aws"));
    Files.writeString(
        folder.resolve("config"), "[profile site]\nendpoint_url=http://127.0.0.1:" + server.port());
    Files.writeString(
        folder.resolve("credentials"),
        "[site]\naws_access_key_id=%s\naws_secret_access_key=%s\n"
            .formatted(S3Server.KEY_ID, S3Server.SECRET));
    Map<String, String> environment = Map.of("HOME", work + "/home", "AWS_PROFILE", "site");

    assertThat(new AwsAccount(environment, false).endpoint()).startsWith("http://127.0.0.1:");
    Location file = new Locations(environment, false).parse("s3://private/sound.h5");
    assertThat(verify(file).outcome()).isEqualTo(Outcome.INTACT);
  }

  @Test
  void aLinkNeverLeadsToAnotherServer() throws Exception {
    try (FaultyProxy proxy = proxy(request -> Fault.NONE)) {
      String link = proxy.url() + "/public/sound.h5";
      assertThat(Location.of(disk.resolve("linked.h5")).resolveReference(link))
          .noneMatch(Location::isRemote);
      assertThat(signed(proxy.url()).parse("s3://private/a.h5").resolveReference("../../" + link))
          .allMatch(found -> found.toString().startsWith("s3://private/"));
    }
  }

  @Test
  void salvageGetsFromABucketWhatItGetsFromTheDisk(@TempDir Path out) throws Exception {
    Locations locations = signed("http://127.0.0.1:" + server.port());
    for (String name : List.of("cut.h5", "cut.nc", "shards.zarr")) {
      SalvageReport local = salvage(Location.of(disk.resolve(name)), out.resolve("local-" + name));
      SalvageReport remote = salvage(locations.parse("s3://private/" + name), out.resolve(name));

      assertThat(remote).isEqualTo(local.withPath("s3://private/" + name));
      assertThat(Files.getPosixFilePermissions(out.resolve(name)))
          .isEqualTo(Files.getPosixFilePermissions(newUnderUmask(out, name)));
      assertThat(verify(Location.of(out.resolve(name))).outcome()).isLessThan(Outcome.INCOMPLETE);
    }
  }

  @Test
  void salvageTakesNoFailedRequestForLostData(@TempDir Path out) throws Exception {
    try (FaultyProxy proxy = proxy(line -> line.contains("=1048576-") ? Fault.DENY : Fault.NONE)) {
      Location file = signed(proxy.url()).parse("s3://private/damaged.h5");
      assertThatThrownBy(() -> salvage(file, out.resolve("a.h5"))).hasMessageContaining("403");
      assertThat(out).isEmptyDirectory();
    }
  }

  private static Path newUnderUmask(Path folder, String like) throws Exception {
    Path path = folder.resolve("new-" + like);
    if (Files.isDirectory(folder.resolve(like))) {
      OutputAccess.EVERYONE.createFolder(path);
    } else {
      OutputAccess.EVERYONE.createFile(path).close();
    }
    return path;
  }

  private static void assertSameAsDisk(Location bucket) throws InterruptedException {
    List<Location> targets = TargetSearch.under(bucket);
    assertThat(targets).extracting(Location::name).isEqualTo(names);
    for (Location target : targets) {
      assertThat(verify(target))
          .usingRecursiveComparison()
          .ignoringFields("path")
          .isEqualTo(onDisk(target.name()));
    }
  }

  private static void assertUnreadable(Location target) throws InterruptedException {
    VerifyReport report = verify(target);
    assertThat(report.outcome()).as("%s", report).isEqualTo(Outcome.UNVERIFIED);
    assertThat(report.findings())
        .extracting(Finding::kind)
        .contains(FindingKind.UNREADABLE)
        .doesNotContain(FindingKind.ABSENT_CHUNKS);
  }

  private static SalvageReport salvage(Location target, Path out) throws Exception {
    return Salvager.salvage(
        target, out, SalvageHints.NONE, new SalvageOptions(true, true), bytes -> {});
  }

  private static VerifyReport onDisk(String name) throws InterruptedException {
    return verify(Location.of(disk.resolve(name)));
  }

  private static VerifyReport verify(Location target) throws InterruptedException {
    return VERIFIER.verify(target, VerifyOptions.DEFAULT);
  }

  private static FaultyProxy proxy(Function<String, Fault> rule) throws IOException {
    return new FaultyProxy(server.port(), rule);
  }

  private static Locations signed(String endpoint) {
    return new Locations(keys(endpoint), false);
  }

  private static Map<String, String> keys(String endpoint) {
    return Map.of(
        "AWS_ENDPOINT_URL", endpoint,
        "AWS_ACCESS_KEY_ID", S3Server.KEY_ID,
        "AWS_SECRET_ACCESS_KEY", S3Server.SECRET);
  }
}
