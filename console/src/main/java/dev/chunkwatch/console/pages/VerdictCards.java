package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.note;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import java.util.List;
import java.util.Objects;

/** A verdict in full: how much it covers, its chunk maps and its findings. */
final class VerdictCards {
  private static final int MAX_FINDINGS = 50;

  private VerdictCards() {}

  /** {@code alerts} are the target's, and name the chunks in conflict. */
  static Html of(Verdict verdict, List<Alert> alerts) {
    return Html.of("{}{}{}", summary(verdict), maps(verdict, alerts), findings(verdict));
  }

  private static Html summary(Verdict verdict) {
    long vouched = Math.max(verdict.getChecksummedBytes(), verdict.getMatchedBytes());
    String coverage =
        verdict.getBytes() == 0
            ? "No stored data was read."
            : "%s %s; a checksum or a write-time digest covers %d%% of that."
                .formatted(
                    verdict.getSampled() ? "Only a sample was read:" : "Read",
                    Units.bytes(verdict.getBytes()),
                    (long) (100.0 * vouched / verdict.getBytes()));
    return Html.of(
        "<div class='verdict'><p>{} {}</p><p class='faint'>{}, {}, {}. {}</p></div>",
        Parts.badge(verdict.getOutcome()),
        verdict.getExplanation(),
        verdict.getFormat(),
        Units.count(verdict.getArrays(), "array"),
        Units.count(verdict.getChunks(), "stored chunk"),
        coverage);
  }

  private static Html maps(Verdict verdict, List<Alert> alerts) {
    List<JsonNode> evidence =
        alerts.stream()
            .filter(
                alert -> ListingSnapshot.fires(alert) && alert.getKind().equals("write-conflict"))
            .map(AlertJson::evidence)
            .toList();
    List<String> conflicts =
        evidence.stream()
            .flatMap(facts -> facts.path("chunks").valueStream())
            .map(JsonNode::asText)
            .toList();
    boolean more = evidence.stream().anyMatch(facts -> facts.path("more_chunks").asBoolean());
    return Html.of(
        "<div class='maps'>{}</div>{}{}{}",
        verdict.getMaps().stream().map(map -> new ChunkMapChart(map, conflicts).draw()),
        note("There is no chunk map, since no array with a chunk in its shape could be reached.")
            .onlyIf(verdict.getMaps().isEmpty() && verdict.getMapsOmitted() == 0),
        note(Units.count(verdict.getMapsOmitted(), "more chunked array") + " not drawn.")
            .onlyIf(verdict.getMapsOmitted() > 0),
        note("A chunk in conflict reads without error, but has lost an update."
                + (more ? " More are in conflict than the alert names and the map shows." : ""))
            .onlyIf(!conflicts.isEmpty()));
  }

  private static Html findings(Verdict verdict) {
    List<Finding> all = verdict.getFindings();
    long more = verdict.getFindingsOmitted() + Math.max(0, all.size() - MAX_FINDINGS);
    return Html.of(
            "{}{}",
            Parts.table(
                Html.of("<th>Finding<th>Means<th>Where<th>Detail"),
                all.stream().limit(MAX_FINDINGS).map(VerdictCards::finding)),
            note("And " + Units.count(more, "more finding") + ".").onlyIf(more > 0))
        .onlyIf(!all.isEmpty());
  }

  private static Html finding(Finding finding) {
    return Html.of(
        "<tr><td class='whole'>{}<td>{}<td><span class='path'>{} {}</span><td>{}",
        finding.getKind(),
        Parts.badge(finding.getOutcome()),
        Objects.requireNonNullElse(finding.getArray(), ""),
        finding.getChunk(),
        finding.getDetail());
  }
}
