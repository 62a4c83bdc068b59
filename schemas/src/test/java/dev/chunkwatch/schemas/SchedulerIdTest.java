package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.TaskRange;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchedulerIdTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          700          | true
          700_1        | true
          700_1.batch  | true
          700_[2-9%2]  | true
          702          | true
          702.0        | true
          41           | true
          41[].head    | true
          41[3].head   | true
          41.tail      | false
          700_3        | false
          702_1        | false
          70           | false
          700_[1,]     | false
          700_99999999999 | false
          sim          | false
          """)
  void anIdNamesItsJob(String id, boolean names) {
    JobState job =
        JobState.newBuilder()
            .setActiveRuns(0)
            .setFirstOffset(0)
            .setProgress(List.of())
            .setSchedulerJob("702")
            .setSubmissions(List.of("41.head.example.org", "700"))
            .setArrays(List.of(new JobArray("700", new TaskRange(3, 0, 2, 1), 0L, 3, true)))
            .build();

    assertThat(SchedulerId.parse(id).filter(parsed -> parsed.names(job)).isPresent())
        .isEqualTo(names);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sim           | 700          | 701        | true
          700           | 700          | 701        | true
          700_1         | 700          | 701        | true
          701           | 700          | 701        | true
          700_[0,1-5:2] | 700          | 701        | true
          700_[0-4:2]   | 700          | 701        | false
          700_2         | 700          | 701        | false
          702           | 700          | 701        | false
          701_1         | 700          | 701        | false
          41[1]         | 41.head/0a1b | 41[1].head | true
          41[2].head    | 41.head/0a1b | 41[1].head | false
          """)
  void aSilenceOfTasksHoldsOnlyTheirAlerts(
      String job, String submission, String schedulerJob, boolean held) {
    Alert ofTaskOne =
        Alert.newBuilder()
            .setId("a")
            .setIncident("i")
            .setKind("missing-close")
            .setSeverity(Severity.CRITICAL)
            .setState(AlertState.FIRING)
            .setSummary("")
            .setAdvice("")
            .setEvidence("{}")
            .setFiredAt(Instant.EPOCH)
            .setUpdatedAt(Instant.EPOCH)
            .setJob("sim")
            .setSubmission(submission)
            .setSchedulerJob(schedulerJob)
            .setTask("1")
            .build();
    Silence silence =
        Silence.newBuilder().setId("s").setBy("ada").setUntil(Instant.EPOCH).setJob(job).build();

    assertThat(SilenceRules.matches(silence, ofTaskOne)).isEqualTo(held);
  }
}
