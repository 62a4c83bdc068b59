package dev.chunkwatch.revalidator.verdict;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.util.List;

/** What answers a request, other than a look at the target. */
public final class Answers {
  private Answers() {}

  /** The answer that says nothing of the target, with the reason if it has room for one. */
  public static Object unknown(Key key, Object request, FindingKind kind, String why) {
    if (request instanceof RevalidationRequest check) {
      return VerdictConverter.unverified(check.getId(), key.path(), kind, why);
    } else if (request instanceof StampRequest stamp) {
      return new Stamp(stamp.getId(), null);
    } else if (request instanceof ChunkRequest chunk) {
      return new ChunkVerdict(chunk.getKey(), Outcome.UNVERIFIED, List.of());
    } else if (request instanceof CensusRequest census) {
      return new Census(census.getGlob(), null, List.of());
    }
    return new SuspensionReport(((SuspensionRequest) request).getId(), Suspension.UNKNOWN);
  }

  /** What to take as the answer if the site agent that has the request falls silent. */
  public static Object agentSilent(Key key, Object request, String host) {
    String why =
        "only its user can read it, and the site agent of %s does not answer; run chunkwatch revalidate on it";
    return unknown(key, request, FindingKind.UNREADABLE, why.formatted(host));
  }
}
