package dev.chunkwatch.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Command;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How {@code run --gate} asks the embedded stack, whose part this test plays. */
@Timeout(60)
class StackQuestionTest extends RunTestBase {
  private static final String PASSED = "\6\6\5\0\0\0\0\5fine\n";

  @TempDir Path data;
  private ServerSocketChannel stack;
  private Command.Running run;
  private SocketChannel caller;
  private List<String> arguments;
  private List<String> environment;

  @BeforeEach
  void takeTheQuestion() throws IOException {
    Files.createFile(home.resolve("go"));
    Files.createDirectory(home.resolve("lib"));
    Path socket = Files.createDirectory(data.resolve("queries")).resolve("socket");
    stack = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    stack.bind(UnixDomainSocketAddress.of(socket));
    run =
        run("--gate", "--job", "a b", "--allow-gaps", "true").env("CHUNKWATCH_DATA", data).start();
    caller = stack.accept();
    DataInputStream in = new DataInputStream(Channels.newInputStream(caller));
    in.skipNBytes(in.readInt());
    arguments = readTexts(in);
    environment = readTexts(in);
    assertThat(in.readBoolean()).as("is a terminal").isFalse();
  }

  @AfterEach
  void close() throws IOException {
    run.close();
    caller.close();
    stack.close();
  }

  @Test
  void theAnswerIsPrintedAndGivesTheStatus() throws IOException {
    answer("\6\5\1\0\0\0\4bad\n");

    assertThat(run.await()).isEqualTo(new Command.Result(1, "", "bad\n"));
    assertThat(arguments).contains("--job=a b", "--gate", "--timeout=600000ms", "--allow-gaps");
    assertThat(environment).contains("CHUNKWATCH_JOB=a b");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2, 4, 10})
  void afterAPartOfAnAnswerTheCommandIsStarted(int length) throws IOException {
    answer(PASSED.substring(0, length));

    assertThat(run.await().err()).startsWith("run-summary --job=a b").contains("--gate");
  }

  @Test
  void aSignalEndsTheWaitWithNoVerdict() {
    Command.of("sh", "-c", "kill -WINCH $0; kill -TERM $0", run.process().pid()).output();

    assertThat(run.await()).isEqualTo(new Command.Result(2, "", ""));
  }

  private void answer(String bytes) throws IOException {
    caller.write(ByteBuffer.wrap(bytes.getBytes(UTF_8)));
    caller.close();
  }

  private static List<String> readTexts(DataInputStream in) throws IOException {
    List<String> texts = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      texts.add(new String(in.readNBytes(in.readInt()), UTF_8));
    }
    return texts;
  }
}
