package dev.chunkwatch.cli.doctor;

import dev.chunkwatch.cli.stack.cap.FolderSize;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Tells how full an embedded stack's data folder is, and how far back its history goes. */
final class HistoryCheck {
  private HistoryCheck() {}

  static Diagnosis of(Path folder) throws IOException {
    HistoryLedger ledger = HistoryLedger.read(folder);
    Optional<String> loss = ledger.loss(HistoryLedger.Kind.values());
    if (ledger.excess().isPresent()) {
      return Diagnosis.warning(String.join(" ", ledger.notes(HistoryLedger.Kind.values())));
    }
    long cap = ledger.maxSize().orElse(0L);
    return Diagnosis.ok(
        "%s holds %s, %s (%s)%s"
            .formatted(
                folder,
                Units.bytes(FolderSize.of(folder).total()),
                cap == 0 ? "and has no cap" : "of at most " + Units.bytes(cap),
                HistoryLedger.MAX_SIZE.key(),
                loss.map(sentence -> ". " + sentence).orElse("; no history has been dropped")));
  }
}
