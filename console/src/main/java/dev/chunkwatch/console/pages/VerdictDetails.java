package dev.chunkwatch.console.pages;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.listing.TargetCondition;
import dev.chunkwatch.queries.listing.TargetState;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Units;
import java.util.List;
import java.util.stream.Collectors;

/** A verdict in full: how much it covers, its chunk maps and its findings. */
final class VerdictDetails {
  private static final int MAX_FINDINGS = 50;

  private VerdictDetails() {}

  /** {@code alerts} are the target's. They name the chunks on which writers were in conflict. */
  static Html of(Verdict verdict, List<Alert> alerts) {
    List<JsonNode> evidence =
        alerts.stream()
            .filter(AlertQueries::isStanding)
            .filter(AlertKind.WRITE_CONFLICT::matches)
            .map(AlertJson::evidence)
            .toList();
    List<String> conflicts =
        evidence.stream()
            .flatMap(facts -> facts.path("chunks").valueStream())
            .map(JsonNode::asText)
            .distinct()
            .toList();
    TargetCondition condition =
        TargetCondition.of(TargetState.valueOf(verdict.getOutcome().name()), alerts);
    List<Finding> findings = verdict.getFindings();
    long moreFindings = verdict.getFindingsOmitted() + Math.max(0, findings.size() - MAX_FINDINGS);
    return new View()
        .with("outcome", condition)
        .with("doubts", condition == TargetCondition.SUSPECT ? doubts(alerts) : null)
        .with("explanation", verdict.getExplanation())
        .with("format", verdict.getFormat())
        .with("arrays", Units.count(verdict.getArrays(), "array"))
        .with("chunks", Units.count(verdict.getChunks(), "stored chunk"))
        .with("coverage", coverage(verdict))
        .with(
            "maps", verdict.getMaps().stream().map(map -> new ChunkMapChart(map, conflicts).draw()))
        .with("moreMaps", Display.countIfAny(verdict.getMapsOmitted(), "more chunked array"))
        .with("hasConflicts", !conflicts.isEmpty())
        .with(
            "moreConflicts",
            evidence.stream().anyMatch(facts -> facts.path("more_chunks").asBoolean()))
        .with("hasFindings", !findings.isEmpty())
        .with("findings", findings.stream().limit(MAX_FINDINGS).map(VerdictDetails::finding))
        .with("moreFindings", Display.countIfAny(moreFindings, "more finding"))
        .render("parts/verdict");
  }

  private static String doubts(List<Alert> alerts) {
    return alerts.stream()
        .filter(TargetCondition::saysDataIsWrong)
        .map(Alert::getKind)
        .distinct()
        .collect(Collectors.joining(" and "));
  }

  private static String coverage(Verdict verdict) {
    long covered = Math.max(verdict.getChecksummedBytes(), verdict.getMatchedBytes());
    return verdict.getBytes() == 0
        ? "No stored data was read."
        : "%s %s; a checksum or a write-time digest covers %d%% of that."
            .formatted(
                verdict.getSampled() ? "Only a sample was read:" : "Read",
                Units.bytes(verdict.getBytes()),
                (long) (100.0 * covered / verdict.getBytes()));
  }

  private static View finding(Finding finding) {
    return new View()
        .with("kind", finding.getKind())
        .with(
            "outcome",
            finding.getOutcome() == Outcome.INTACT ? Severity.INFO : finding.getOutcome())
        .with("array", finding.getArray())
        .with("chunk", finding.getChunk())
        .with("detail", finding.getDetail());
  }
}
