package dev.chunkwatch.agent.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JobVariables;
import dev.chunkwatch.journal.JournalName;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriterIdentityTest {
  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_ID=93 SLURM_ARRAY_JOB_ID=90 SLURM_ARRAY_TASK_ID=3 CHUNKWATCH_ARRAY=90/93, 90, 3",
    "SLURM_JOB_ID=200 SLURM_ARRAY_JOB_ID=90 SLURM_ARRAY_TASK_ID=3 CHUNKWATCH_ARRAY=90/93, 200,",
    "SLURM_JOB_ID=200 SLURM_ARRAY_JOB_ID=90 SLURM_ARRAY_TASK_ID=3 CHUNKWATCH_ARRAY=90/, 200,",
    "SLURM_JOB_ID=201 SLURM_ARRAY_JOB_ID=200 SLURM_ARRAY_TASK_ID=1 CHUNKWATCH_ARRAY=90/93, 200, 1",
    "PBS_JOBID=13.head PBS_ARRAY_INDEX=3, 13.head,"
  })
  void anInheritedArrayIsNotTheWriters(String variables, String job, String task) {
    var started = new Entry.Started(1, 0, 0, 0, "n", "boot", "app", variables.replace(' ', '\n'));
    NodeIdentity node = new NodeIdentity("n:/spool", "n", "ada", "boot", 0);

    Writer writer = WriterIdentity.of(new JournalName("0", 1, "1"), started, 0, node);

    assertThat(writer).extracting("job", "submission", "task").containsExactly(job, job, task);
  }

  @Test
  void aRunOfAnotherAllocationIsNotTheWriters() {
    assertThat(JobVariables.own(inAllocation("93")))
        .containsKeys("CHUNKWATCH_RUN", "CHUNKWATCH_JOB");
    assertThat(JobVariables.own(inAllocation("200")))
        .doesNotContainKeys("CHUNKWATCH_RUN", "CHUNKWATCH_JOB");
  }

  private static Map<String, String> inAllocation(String id) {
    return Map.of(
        "CHUNKWATCH_ORIGIN",
        "n/93",
        "CHUNKWATCH_RUN",
        "a1",
        "CHUNKWATCH_JOB",
        "mc",
        "SLURM_JOB_ID",
        id);
  }
}
