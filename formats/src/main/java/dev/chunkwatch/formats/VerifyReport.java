package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.List;

/**
 * The verdict on one target.
 *
 * @param path the target's location; for a local one, its absolute path
 * @param arrays distinct datasets, variables or arrays
 * @param chunks stored chunks that were read; an array stored in one piece has none
 * @param findings the worst first, and only the first few hundred of each outcome
 * @param findingsLeftOut how many more there were; {@link VerifyOptions#onFinding} gets them all
 * @param bytesChecked stored bytes of data that were read
 * @param bytesVouched those of them that a checksum or a known digest showed to be right
 * @param sampled whether the {@link Depth} left stored data unread
 * @param explanation what probably happened, in one sentence
 */
public record VerifyReport(
    String path,
    Format format,
    Outcome outcome,
    long arrays,
    long chunks,
    List<Finding> findings,
    long findingsLeftOut,
    long bytesChecked,
    long bytesVouched,
    boolean sampled,
    String explanation) {

  /** Throws if a decompressor did not load, so that the check could not do its work. */
  public void requireCodecs() throws IOException {
    for (Finding finding : findings) {
      if (finding.kind().equals(FindingKind.CODEC_UNAVAILABLE)) {
        throw new IOException("cannot check " + path + ", as " + finding.detail());
      }
    }
  }

  /** The verdict on a target that is not there to be checked. */
  public static VerifyReport of(String path, Finding only) {
    VerifyReportBuilder results = new VerifyReportBuilder(VerifyOptions.DEFAULT);
    results.add(only);
    return results.report(path, Format.UNKNOWN);
  }
}
