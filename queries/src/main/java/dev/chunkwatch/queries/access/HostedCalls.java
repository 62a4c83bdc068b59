package dev.chunkwatch.queries.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.queries.records.RecordSource;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/** Answers the calls to a {@link HostedCommand}, as {@link QueryProtocol} describes. */
final class HostedCalls {
  private static final Duration WORKING_INTERVAL = Duration.ofSeconds(1);

  /** Most records take under 2 KiB, so all calls together get about an eighth of the heap. */
  private static final int HEAP_BYTES_PER_RECORD = 16 << 10;

  private final HostedCommand command;
  private final RecordSource index;
  private final Semaphore room;

  HostedCalls(HostedCommand command, RecordSource index, long heapBytes) {
    this.command = command;
    this.index = index;
    room = new Semaphore((int) (heapBytes / HEAP_BYTES_PER_RECORD));
  }

  boolean accepts(byte[] identity) {
    return Arrays.equals(identity, command.identity().getBytes(UTF_8));
  }

  void answer(DataInputStream in, DataOutputStream out) throws IOException, InterruptedException {
    List<String> arguments = QueryProtocol.readTexts(in, in.readInt());
    Map<String, String> environment = new HashMap<>();
    for (String variable : QueryProtocol.readTexts(in, in.readInt())) {
      String[] parts = variable.split("=", 2);
      environment.putIfAbsent(parts[0], parts.length == 2 ? parts[1] : "");
    }
    var call = new HostedCommand.Call(arguments, environment, in.readBoolean());
    StringWriter output = new StringWriter();
    try (HostedSource records = new HostedSource(index, room, new WorkingSignal(out))) {
      int status = command.run(call, records, new PrintWriter(output));
      out.write(QueryProtocol.END);
      out.write(status);
      QueryProtocol.writeText(out, output.toString());
      out.flush();
    }
  }

  /** Tells the caller that the call goes on. That fails once the caller has gone. */
  private static final class WorkingSignal implements Runnable {
    private final DataOutputStream out;
    private long sentAt = System.nanoTime();

    WorkingSignal(DataOutputStream out) {
      this.out = out;
    }

    @Override
    public void run() {
      if (System.nanoTime() - sentAt >= WORKING_INTERVAL.toNanos()) {
        sentAt = System.nanoTime();
        try {
          out.write(QueryProtocol.WORKING);
          out.flush();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
