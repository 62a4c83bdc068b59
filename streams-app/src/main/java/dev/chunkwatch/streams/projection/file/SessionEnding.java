package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.WriterEnd;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a writer left a target unfinished.
 *
 * @param end null if the writer is not known to be dead
 * @param nodeLost whether all that is known is that its node is silent
 */
public record SessionEnding(@Nullable WriterEnd end, boolean nodeLost) {
  static final SessionEnding NODE_LOST = new SessionEnding(null, true);
  static final SessionEnding DESCRIPTOR_CLOSED = new SessionEnding(null, false);

  static final String RESIDENT_BYTES = "rss_bytes";
  static final String OUT_OF_MEMORY = "out_of_memory";

  /** The signals that have the same number on every Linux that clusters run. */
  private static final List<String> SIGNALS =
      List.of(
          "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ"
              .split(" "));

  public static SessionEnding of(WriterEnd end) {
    return new SessionEnding(end, false);
  }

  /** Completes "The writer ...". */
  public String phrase() {
    if (end == null) {
      return nodeLost ? "went silent with its node" : "closed its descriptor";
    } else if (end.getOutOfMemory()) {
      return "was killed for lack of memory";
    } else if (end.getSignal() != null) {
      return "was killed by " + signalName(end.getSignal());
    }
    return end.getExitStatus() == null
        ? "ended in an unknown way"
        : "exited with status " + end.getExitStatus();
  }

  /** What is known, for an alert's evidence. */
  public Map<String, Object> evidence() {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("ended", phrase().replaceFirst("^was ", ""));
    if (end != null) {
      facts.put("signal", end.getSignal());
      facts.put("exit_status", end.getExitStatus());
      facts.put(RESIDENT_BYTES, end.getResidentBytes());
      facts.put(OUT_OF_MEMORY, end.getOutOfMemory());
    }
    return facts;
  }

  private static String signalName(int number) {
    return number >= 1 && number <= SIGNALS.size()
        ? "SIG" + SIGNALS.get(number - 1)
        : "signal " + number;
  }
}
