package dev.chunkwatch.capture;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds which C files use which, from their includes and from the symbols in their object files. A
 * source and its header count as one unit, named like {@code core/paths}.
 */
final class SourceDependencies {
  private static final Pattern INCLUDE = Pattern.compile("(?m)^\\s*#\\s*include\\s+\"(.+)\"");

  private final Map<String, Set<String>> uses = new TreeMap<>();

  /**
   * @param objects an empty folder to compile into
   * @param hooks the symbols that replace libc's, so that a reference to one means libc
   */
  SourceDependencies(Path sources, Path generated, Path objects, Set<String> hooks)
      throws IOException {
    Map<String, Set<String>> definedBy = new HashMap<>();
    Map<String, Set<String>> neededBy = new HashMap<>();
    try (Stream<Path> files = Files.walk(sources)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String unit = unit(sources.relativize(file));
        Set<String> used = uses.computeIfAbsent(unit, any -> new TreeSet<>());
        INCLUDE
            .matcher(Files.readString(file))
            .results()
            .flatMap(
                name ->
                    Stream.of(file.resolveSibling(name.group(1)), sources.resolve(name.group(1))))
            .filter(Files::exists)
            .forEach(header -> used.add(unit(sources.relativize(header.normalize()))));
        if (file.toString().endsWith(".c")) {
          Path object = objects.resolve("unit.o");
          Command.of(Project.program("gcc"), "-std=gnu11", "-D_GNU_SOURCE", "-c", file)
              .with("-I", sources, "-I", generated, "-o", object)
              .output();
          for (String symbol : symbols(object, "--defined-only", "--extern-only")) {
            definedBy.computeIfAbsent(symbol, any -> new HashSet<>()).add(unit);
          }
          neededBy.put(unit, symbols(object, "--undefined-only"));
        }
      }
    }
    // Names with a leading underscore are libc's too, also where portable/ defines them.
    definedBy.keySet().removeIf(symbol -> hooks.contains(symbol) || symbol.startsWith("_"));
    uses.forEach(
        (unit, used) -> {
          for (String symbol : neededBy.getOrDefault(unit, Set.of())) {
            used.addAll(bindings(unit, definedBy.getOrDefault(symbol, Set.of())));
          }
          used.remove(unit);
        });
  }

  static Set<String> symbols(Path binary, Object... flags) {
    String listing = Command.of("nm", "--portability").with(flags).with(binary).output();
    return Set.copyOf(listing.lines().map(line -> line.split(" ", 2)[0]).toList());
  }

  Set<String> usedBy(String unit) {
    return uses.getOrDefault(unit, Set.of());
  }

  /** The units that use themselves by way of others. */
  List<String> unitsInCycles() {
    return uses.keySet().stream().filter(unit -> reachable(uses, unit).contains(unit)).toList();
  }

  /** The uses of a folder that is not below the user's, given what each folder rests on. */
  List<String> violations(Map<String, Set<String>> restsOn) {
    List<String> violations = new ArrayList<>();
    uses.forEach(
        (unit, used) -> {
          String folder = folder(unit);
          Set<String> below = reachable(restsOn, folder);
          if (!restsOn.containsKey(folder) || below.contains(folder)) {
            violations.add(folder + " is in no layer");
          }
          used.stream()
              .filter(other -> !folder(other).equals(folder) && !below.contains(folder(other)))
              .forEach(other -> violations.add(unit + " uses " + other));
        });
    return violations;
  }

  /**
   * The units that a reference can bind to. If a symbol has several definitions, as {@code
   * journal_begin} has in the recorder, a program's own serves only that program.
   */
  private List<String> bindings(String user, Set<String> definers) {
    List<String> own = definers.stream().filter(unit -> folder(unit).equals(folder(user))).toList();
    return own.isEmpty()
        ? definers.stream()
            .filter(unit -> definers.size() == 1 || !uses.containsKey(folder(unit) + "/main"))
            .toList()
        : own;
  }

  private static Set<String> reachable(Map<String, Set<String>> edges, String from) {
    Set<String> seen = new HashSet<>();
    Deque<String> next = new ArrayDeque<>(List.of(from));
    while (!next.isEmpty()) {
      edges.getOrDefault(next.pop(), Set.of()).stream().filter(seen::add).forEach(next::push);
    }
    return seen;
  }

  private static String unit(Path relative) {
    return relative.toString().replaceFirst("\\.[ch]$", "");
  }

  private static String folder(String unit) {
    return unit.split("/", 2)[0];
  }
}
