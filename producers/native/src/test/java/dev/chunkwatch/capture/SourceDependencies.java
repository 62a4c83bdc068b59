package dev.chunkwatch.capture;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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
    List<Path> files;
    try (Stream<Path> all = Files.walk(sources)) {
      files = all.filter(Files::isRegularFile).toList();
    }
    for (Path file : files) {
      addIncludes(sources, file);
    }
    Map<Path, List<Path>> byFolder =
        files.stream()
            .filter(file -> file.toString().endsWith(".c"))
            .collect(groupingBy(Path::getParent));
    List<Path> compiled = new ArrayList<>();
    for (var folder : byFolder.entrySet()) {
      Command.of(Project.program("gcc"), "-std=gnu11", "-D_GNU_SOURCE", "-c")
          .with("-I", sources, "-I", generated)
          .with(folder.getValue().toArray())
          .in(Files.createDirectories(objects.resolve(sources.relativize(folder.getKey()))))
          .output();
      folder
          .getValue()
          .forEach(file -> compiled.add(Path.of(unit(sources.relativize(file)) + ".o")));
    }
    // Names with a leading underscore are libc's too, also where portable/ defines them.
    addReferences(
        symbols(objects, "--extern-only", compiled).stream()
            .filter(symbol -> !hooks.contains(symbol.name()) && !symbol.name().startsWith("_"))
            .toList());
    uses.forEach((unit, used) -> used.remove(unit));
  }

  /** A line of {@code nm}. */
  record Symbol(String unit, String name, boolean defined) {}

  static List<Symbol> symbols(Path folder, String selection, List<Path> binaries) {
    return Command.of("nm", "--portability", "--print-file-name", selection)
        .with(binaries.toArray())
        .in(folder)
        .output()
        .lines()
        .map(line -> line.split(":? "))
        .map(field -> new Symbol(unit(Path.of(field[0])), field[1], !field[2].matches("[Uvw]")))
        .toList();
  }

  private void addIncludes(Path sources, Path file) throws IOException {
    Set<String> used = uses.computeIfAbsent(unit(sources.relativize(file)), any -> new TreeSet<>());
    INCLUDE
        .matcher(Files.readString(file))
        .results()
        .map(include -> include.group(1))
        .flatMap(name -> Stream.of(file.resolveSibling(name), sources.resolve(name)))
        .filter(Files::exists)
        .forEach(header -> used.add(unit(sources.relativize(header.normalize()))));
  }

  private void addReferences(List<Symbol> symbols) {
    Map<String, Set<String>> definers =
        symbols.stream()
            .filter(Symbol::defined)
            .collect(groupingBy(Symbol::name, mapping(Symbol::unit, toSet())));
    for (Symbol symbol : symbols) {
      if (!symbol.defined()) {
        usedBy(symbol.unit())
            .addAll(bindings(symbol.unit(), definers.getOrDefault(symbol.name(), Set.of())));
      }
    }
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
    return relative.toString().replaceFirst("\\.[cho]$", "");
  }

  private static String folder(String unit) {
    return unit.split("/", 2)[0];
  }
}
