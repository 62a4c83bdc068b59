package dev.chunkwatch.streams;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.rules.AgentLost;
import dev.chunkwatch.streams.rules.AgentReports;
import dev.chunkwatch.streams.rules.CaptureGap;
import dev.chunkwatch.streams.rules.ChangedCoordinate;
import dev.chunkwatch.streams.rules.CloseHang;
import dev.chunkwatch.streams.rules.ContentMismatch;
import dev.chunkwatch.streams.rules.CutFile;
import dev.chunkwatch.streams.rules.Deadline;
import dev.chunkwatch.streams.rules.DecodeFailed;
import dev.chunkwatch.streams.rules.Deletion;
import dev.chunkwatch.streams.rules.Discards;
import dev.chunkwatch.streams.rules.DuplicateOutput;
import dev.chunkwatch.streams.rules.Escapes;
import dev.chunkwatch.streams.rules.FailedWriter;
import dev.chunkwatch.streams.rules.GuardSkipped;
import dev.chunkwatch.streams.rules.LostUpdate;
import dev.chunkwatch.streams.rules.LostValues;
import dev.chunkwatch.streams.rules.MissingClose;
import dev.chunkwatch.streams.rules.OpenStorm;
import dev.chunkwatch.streams.rules.Overwritten;
import dev.chunkwatch.streams.rules.ReadBack;
import dev.chunkwatch.streams.rules.Rewrites;
import dev.chunkwatch.streams.rules.Saves;
import dev.chunkwatch.streams.rules.SpaceLow;
import dev.chunkwatch.streams.rules.TwoWriters;
import dev.chunkwatch.streams.rules.UnflushedSwmr;
import dev.chunkwatch.streams.rules.UnmetExpectation;
import dev.chunkwatch.streams.rules.UnseenRanks;
import dev.chunkwatch.streams.rules.WriteFailed;
import dev.chunkwatch.streams.state.Acknowledging;
import dev.chunkwatch.streams.state.Attempts;
import dev.chunkwatch.streams.state.Authors;
import dev.chunkwatch.streams.state.Copies;
import dev.chunkwatch.streams.state.Digests;
import dev.chunkwatch.streams.state.EndedRuns;
import dev.chunkwatch.streams.state.Expiry;
import dev.chunkwatch.streams.state.FileStates;
import dev.chunkwatch.streams.state.Flushes;
import dev.chunkwatch.streams.state.Forwarding;
import dev.chunkwatch.streams.state.Index;
import dev.chunkwatch.streams.state.Jobs;
import dev.chunkwatch.streams.state.LateRecords;
import dev.chunkwatch.streams.state.Lifecycle;
import dev.chunkwatch.streams.state.Pauses;
import dev.chunkwatch.streams.state.Provenances;
import dev.chunkwatch.streams.state.Renames;
import dev.chunkwatch.streams.state.Revalidation;
import dev.chunkwatch.streams.state.RunReports;
import dev.chunkwatch.streams.state.ShortFiles;
import dev.chunkwatch.streams.state.Tasks;
import dev.chunkwatch.streams.state.UnseenRenames;
import java.util.List;

/** Every rule, in the order they react. */
public final class Rules {
  public static final List<Rule> ALL =
      List.of(
          new Lifecycle(),
          new LateRecords(),
          new Pauses(),
          new Flushes(),
          new Digests(),
          new Provenances(),
          new Copies(),
          new ShortFiles(),
          new Tasks(),
          new Attempts(),
          new EndedRuns(),
          new Rewrites(),
          new Saves(),
          new MissingClose(),
          new UnflushedSwmr(),
          new DecodeFailed(),
          new AgentLost(),
          new UnseenRanks(),
          new Escapes(),
          new CaptureGap(),
          new Deadline(),
          new GuardSkipped(),
          new CloseHang(),
          new WriteFailed(),
          new SpaceLow(),
          new OpenStorm(),
          new LostUpdate(),
          new TwoWriters(),
          new ContentMismatch(),
          new FailedWriter(),
          new UnmetExpectation(),
          new DuplicateOutput(),
          new Discards(),
          new ReadBack(),
          new LostValues(),
          new CutFile(),
          new ChangedCoordinate(),
          new Overwritten(),
          new Deletion(),
          new Acknowledging(),
          new Renames(),
          new UnseenRenames(),
          new Forwarding(),
          new Authors(),
          new RunReports(),
          // These publish what the rules above have decided, and so come last.
          new Revalidation(),
          new FileStates(),
          new Jobs(),
          new Index(),
          new AgentReports(),
          new Expiry());

  /** The settings that rules read, and that ticks therefore carry. */
  public static final List<Setting<?>> SETTINGS =
      ALL.stream().<Setting<?>>flatMap(rule -> rule.settings().stream()).toList();

  private Rules() {}
}
