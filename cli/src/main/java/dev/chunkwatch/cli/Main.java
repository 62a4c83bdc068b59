package dev.chunkwatch.cli;

import dev.chunkwatch.cli.demo.DemoCommand;
import dev.chunkwatch.cli.doctor.DoctorCommand;
import dev.chunkwatch.cli.ingest.IngestCommand;
import dev.chunkwatch.cli.jobs.AcknowledgeCommand;
import dev.chunkwatch.cli.jobs.AlertsCommand;
import dev.chunkwatch.cli.jobs.FollowerCommand;
import dev.chunkwatch.cli.jobs.LinkCommand;
import dev.chunkwatch.cli.jobs.ReportCommand;
import dev.chunkwatch.cli.jobs.ResolveCommand;
import dev.chunkwatch.cli.jobs.SilenceCommand;
import dev.chunkwatch.cli.jobs.StatusCommand;
import dev.chunkwatch.cli.jobs.SummaryCommand;
import dev.chunkwatch.cli.jobs.TestAlertCommand;
import dev.chunkwatch.cli.kafka.TopicsCommand;
import dev.chunkwatch.cli.process.FailureReporter;
import dev.chunkwatch.cli.process.Jvm;
import dev.chunkwatch.cli.replay.ReplayCommand;
import dev.chunkwatch.cli.roles.AgentCommand;
import dev.chunkwatch.cli.roles.ConsoleCommand;
import dev.chunkwatch.cli.roles.MonitorCommand;
import dev.chunkwatch.cli.roles.NotifierCommand;
import dev.chunkwatch.cli.roles.ReadForAgentCommand;
import dev.chunkwatch.cli.roles.RevalidatorCommand;
import dev.chunkwatch.cli.salvage.SalvageCommand;
import dev.chunkwatch.cli.stack.DownCommand;
import dev.chunkwatch.cli.stack.UpCommand;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.verify.RevalidateCommand;
import dev.chunkwatch.cli.verify.VerifyCommand;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Parses the command line, runs the command, and turns any failure into one line. */
@Command(
    name = "chunkwatch",
    description = "Watches the HDF5, NetCDF and Zarr files that jobs write.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    usageHelpAutoWidth = true)
public final class Main {
  @SuppressWarnings("UnusedVariable") // It is needed before the command line is parsed.
  @Option(
      names = "--debug",
      scope = ScopeType.INHERIT,
      description = "Show stack traces and the logs of libraries.")
  private boolean debug;

  private Main() {}

  public static void main(String[] arguments) {
    Jvm.attach();
    boolean debug = List.of(arguments).contains("--debug");
    configureLogs(debug);
    FailureReporter.showStackTraces(debug);
    // This takes the main thread's errors too, which picocli passes on.
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> FailureReporter.halt(error));
    Optional<VerifyCommand> plain = VerifyCommand.ifPlain(List.of(arguments));
    Jvm.exit(plain.isPresent() ? run(plain.get()) : parseAndRun(arguments));
  }

  private static int run(VerifyCommand command) {
    try {
      return command.call();
    } catch (IOException | InterruptedException | RuntimeException e) {
      return FailureReporter.report(e);
    }
  }

  private static int parseAndRun(String[] arguments) {
    CommandLine commands = new CommandLine(new Main());
    commandsFor(arguments).forEach(commands::addSubcommand);
    commands
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler((error, all) -> wrongUsage(error))
        .setExecutionExceptionHandler((error, command, parsed) -> FailureReporter.report(error));
    return commands.execute(arguments.length == 0 ? new String[] {"--help"} : arguments);
  }

  /** Not a constant, which would load them all even for a plain {@code verify}. */
  private static List<Class<?>> commands() {
    return List.of(
        DemoCommand.class,
        RunCommand.class,
        StatusCommand.class,
        AlertsCommand.class,
        ReportCommand.class,
        AcknowledgeCommand.class,
        SilenceCommand.class,
        ResolveCommand.class,
        VerifyCommand.class,
        RevalidateCommand.class,
        SalvageCommand.class,
        ReplayCommand.class,
        IngestCommand.class,
        LinkCommand.class,
        UpCommand.class,
        DownCommand.class,
        DoctorCommand.class,
        TopicsCommand.class,
        AgentCommand.class,
        MonitorCommand.class,
        RevalidatorCommand.class,
        NotifierCommand.class,
        TestAlertCommand.class,
        ConsoleCommand.class,
        CompletionCommand.class,
        FollowerCommand.class,
        ReadForAgentCommand.class,
        SummaryCommand.class);
  }

  /** Only the one that is named, if any is: reading them all takes a good part of a short run. */
  private static List<Class<?>> commandsFor(String[] arguments) {
    for (Class<?> command : commands()) {
      if (arguments.length > 0
          && command != CompletionCommand.class
          && command.getAnnotation(Command.class).name().equals(arguments[0])) {
        return List.of(command);
      }
    }
    return commands();
  }

  private static void configureLogs(boolean debug) {
    String prefix = "org.slf4j.simpleLogger.";
    // jHDF's jar brings a configuration that sends logs to standard output, which is for results.
    System.setProperty(prefix + "logFile", "System.err");
    System.setProperty(prefix + "defaultLogLevel", debug ? "info" : "off");
    System.setProperty(prefix + "log.dev.chunkwatch", debug ? "debug" : "info");
    System.setProperty(prefix + "showThreadName", Boolean.toString(debug));
    System.setProperty(prefix + "showShortLogName", "true");
    System.setProperty(prefix + "showDateTime", "true");
    System.setProperty(prefix + "dateTimeFormat", "yyyy-MM-dd HH:mm:ss.SSS");
    // The broker looks for Log4j, which nothing logs to, and which takes long to set up.
    System.setProperty("log4j.provider", "org.apache.logging.log4j.simple.internal.SimpleProvider");
  }

  private static int wrongUsage(ParameterException error) {
    String command = error.getCommandLine().getCommandSpec().qualifiedName();
    String hint = "see " + command + " --help";
    if (error instanceof UnmatchedArgumentException unknown
        && !unknown.getSuggestions().isEmpty()) {
      hint = "did you mean " + unknown.getSuggestions().get(0) + "?";
    }
    // The message quotes arguments, and a URL can hold a password or a signature.
    String message = String.valueOf(error.getMessage()).replaceAll("://[^\\s']+", "://...");
    return refuse(message + "; " + hint);
  }

  private static int refuse(String message) {
    Terminal.say(message);
    return Refusal.STATUS;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"chunkwatch " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
