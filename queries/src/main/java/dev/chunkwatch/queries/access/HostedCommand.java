package dev.chunkwatch.queries.access;

import dev.chunkwatch.queries.records.RecordSource;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;

/** A command that runs beside the index, for a caller that would otherwise start a JVM for it. */
public interface HostedCommand {
  /** What the command would have known in a process of the caller's. The user is the same. */
  record Call(List<String> arguments, Map<String, String> environment, boolean onTerminal) {}

  /** What a caller must send first, to show that it belongs to the same installation. */
  String identity();

  /** Returns the exit status. If it throws, the caller gets no answer and prints nothing. */
  int run(Call call, RecordSource records, PrintWriter output) throws InterruptedException;
}
