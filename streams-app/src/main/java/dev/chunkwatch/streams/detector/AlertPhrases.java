package dev.chunkwatch.streams.detector;

import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Phrases that several detectors need. */
public final class AlertPhrases {

  private static final int MAX_NAMED = 4;

  private AlertPhrases() {}

  /** Such as "a, b and c", or "a, b, c, d and 12 more". */
  public static String list(Collection<String> all) {
    List<String> items = new ArrayList<>(all);
    if (items.size() > MAX_NAMED) {
      items = new ArrayList<>(items.subList(0, MAX_NAMED));
      items.add((all.size() - MAX_NAMED) + " more");
    }
    int last = items.size() - 1;
    return last < 1
        ? String.join("", items)
        : String.join(", ", items.subList(0, last)) + " and " + items.get(last);
  }

  /** The same for arrays. One that is a whole store has no name. */
  public static String arrays(Collection<String> names) {
    return list(names.stream().map(name -> name.isEmpty() ? "the array" : name).toList());
  }

  /** A Chunkwatch command on the current target, safe to paste into a shell. */
  public static String command(String name, RuleContext context) {
    return "`chunkwatch " + name + " " + Shell.quote(context.key().path()) + "`";
  }

  /** Such as "/tmp (tmpfs, in this node's memory)". */
  public static String mount(String mount, String fileSystem, boolean shared) {
    String where =
        isMemory(fileSystem) ? "in the node's memory" : shared ? "shared" : "local to the node";
    return "%s (%s, %s)".formatted(mount, fileSystem, where);
  }

  /** Adds where a file system is to an alert's evidence. */
  public static AlertDraft withMount(
      AlertDraft draft, String mount, String fileSystem, boolean shared) {
    return draft
        .mount(mount)
        .evidence("mount", mount)
        .evidence("file_system", fileSystem)
        .evidence("node_local", !shared)
        .evidence("memory_backed", isMemory(fileSystem));
  }

  private static boolean isMemory(String fileSystem) {
    return fileSystem.equals("tmpfs") || fileSystem.equals("ramfs");
  }

  /** The first few of several writers. */
  public static String writers(Collection<WriterName> writers) {
    return list(writers.stream().map(WriterName::toString).toList());
  }
}
