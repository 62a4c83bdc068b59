package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What is a viewer's own, and what they can read on this host. It serves one question.
 *
 * @param owners gives a job's user, or null if that is not known
 */
record Rights(Viewer viewer, Function<JobId, @Nullable String> owners, Predicate<Key> readable) {
  boolean owns(JobId job) {
    return viewer.operator() || viewer.sees(owners.apply(job));
  }

  boolean owns(Writer writer) {
    return viewer.sees(writer.getUser());
  }

  /** Whether a key of the jobs topic is about a job of theirs. */
  boolean ownsJobKey(String key) {
    return owns(JobId.parse(Topics.jobOf(key)));
  }

  JobRecord shown(JobRecord record) {
    return record.getBody() instanceof Displaced gone ? new JobRecord(shown(gone)) : record;
  }

  /** A job's id, or {@link JobId#WITHHELD} if it is another user's. */
  String shown(String job) {
    return owns(JobId.parse(job)) ? job : JobId.WITHHELD.toString();
  }

  Displaced shown(Displaced displaced) {
    String by = displaced.getBy();
    return new Displaced(displaced.getTarget(), by == null ? null : shown(by), displaced.getTo());
  }

  Verdict shown(Verdict verdict) {
    Map<String, Creator> creators = new HashMap<>(verdict.getGapCreators());
    creators.replaceAll(
        (array, creator) ->
            owns(JobId.parse(creator.getJob()))
                ? creator
                : new Creator(JobId.WITHHELD.toString(), ""));
    return creators.isEmpty()
        ? verdict
        : Verdict.newBuilder(verdict).setGapCreators(creators).build();
  }
}
