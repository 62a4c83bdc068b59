package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WarmUpTest {
  @Test
  void itsJobsGoTheWayOfADeathAndOfAGate() {
    List<EngineOutput> outputs = new ArrayList<>();

    new WarmUp(outputs::add).run(6);

    assertThat(outputs)
        .noneMatch(EngineOutput.DeadLetter.class::isInstance)
        .anyMatch(
            output ->
                output instanceof EngineOutput.AlertChange change
                    && change.alert().getKind().equals("missing-close"))
        .anyMatch(
            output ->
                output instanceof EngineOutput.FileChange change
                    && change.state().getVerdict() != null)
        .anyMatch(
            output ->
                output instanceof EngineOutput.JobChange change
                    && change.body() instanceof JobState state
                    && "settle".equals(state.getSettled()));
  }
}
