package dev.chunkwatch.queries.records;

import java.time.Instant;
import java.util.Collection;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Selects the records of one type that have any of some terms. A source may return other records
 * too, so the caller still filters them.
 *
 * @param terms null selects every record
 * @param changedSince a guess that each selected key has a record after this time. It only saves
 *     reading: a wrong guess gives the same result.
 */
public record RecordQuery<T extends SpecificRecordBase>(
    RecordType<T> type, @Nullable Set<String> terms, @Nullable Instant changedSince) {

  public static <T extends SpecificRecordBase> RecordQuery<T> all(RecordType<T> type) {
    return new RecordQuery<>(type, null, null);
  }

  public static <T extends SpecificRecordBase> RecordQuery<T> of(
      RecordType<T> type, Collection<String> terms) {
    return new RecordQuery<>(type, Set.copyOf(terms), null);
  }

  public boolean selectsAny(Set<String> recordTerms) {
    return terms == null || recordTerms.stream().anyMatch(terms::contains);
  }

  /** Gives false if the key alone shows that a record is not selected. */
  Predicate<String> keyFilter() {
    UnaryOperator<String> keyTerm = type.keyTerm();
    Set<String> wanted = terms;
    if (wanted == null
        || keyTerm == null
        || (type.equals(RecordType.FILES) && wanted.stream().anyMatch(RecordType::isLengthTerm))) {
      return key -> true;
    }
    return key -> wanted.contains(keyTerm.apply(key));
  }
}
