package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.site.SiteClient;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Prints the caller's link to the console, which the site's agent signs. */
@Command(
    name = "link",
    description = {
      "Prints your personal link to the site's console.",
      "It shows your jobs to whoever has it, for 12 hours."
    })
public final class LinkCommand implements Callable<Integer> {
  @Override
  public Integer call() {
    Path site =
        Environment.site()
            .orElseThrow(
                () ->
                    new Refusal(
                        "only a site's agent gives personal links, and this node has none;"
                            + " chunkwatch up prints the link to a console of your own"));
    Terminal.standardOutput().line(new SiteClient(site).link());
    return 0;
  }
}
