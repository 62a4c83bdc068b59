package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.revalidator.rights.UnixUser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Starts a program with one user's ids, and with nothing else of this process. */
record ChildCommand(List<String> program) implements Child.Starter {
  /** The group of a user who has none here. */
  private static final int NO_GROUP = 65534;

  /** Java closes all other descriptors, and leaving root clears the capabilities. */
  @Override
  public Process start(String name) throws IOException, InterruptedException {
    UnixUser user =
        UnixUser.named(name).orElseThrow(() -> new IOException("the user is unknown there"));
    if (user.uid() == 0) {
      throw new IOException("nothing is read as root");
    }
    List<String> groups =
        (user.groups().isEmpty() ? List.of(NO_GROUP) : user.groups())
            .stream().map(Integer::toUnsignedString).toList();
    // In a session of its own, it has no way to the agent's terminal.
    List<String> words =
        new ArrayList<>(List.of("setsid", "nice", "-n", "10", "setpriv", "--no-new-privs"));
    words.add("--reuid=" + Integer.toUnsignedString(user.uid()));
    words.add("--regid=" + groups.get(0));
    words.add("--groups=" + String.join(",", groups));
    words.addAll(program);
    ProcessBuilder builder = new ProcessBuilder(words).directory(new java.io.File("/"));
    builder.environment().clear();
    builder.environment().put("PATH", "/usr/bin:/bin:/usr/sbin:/sbin");
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder.start();
  }
}
