package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** anndata, which reads every element of a file and refuses all if one is incomplete. */
final class Anndata implements Convention {
  static final String TYPE = "encoding-type";
  static final List<String> FRAMES = List.of("obs", "var");
  private static final List<String> MAPPINGS = List.of("layers", "obsm", "varm", "obsp", "varp");

  @Override
  public boolean isFollowedBy(TreeReader file, String name) {
    return name.endsWith(".h5ad") || file.text(file.tree().root(), TYPE).equals("anndata");
  }

  @Override
  public String consequence() {
    return "anndata will refuse the result";
  }

  /** The names of the variables are the set-up of a study; those of the cells are its result. */
  @Override
  public Role role(TreeObject theirs, TreeReader sibling, TreeReader file) {
    String index = "var/" + sibling.find("var").map(it -> sibling.text(it, "_index")).orElse("");
    String path = theirs.path();
    return path.equals("var") || path.equals(index) || path.startsWith(index + "/")
        ? Role.DESCRIPTION
        : Role.OPTIONAL;
  }

  @Override
  public void repair(Repair repair) {
    if (TreeReader.has(repair.file().tree().root(), TYPE)) {
      new AnndataRepair(repair).run();
    }
  }

  @Override
  public boolean needsRepair(TreeReader file) {
    return !missing(file).isEmpty();
  }

  @Override
  public List<String> missing(TreeReader file) {
    List<String> missing = new ArrayList<>();
    if (!TreeReader.has(file.tree().root(), TYPE) && file.tree().root().changed()) {
      missing.add("the attributes that give each element's encoding");
    }
    FRAMES.stream()
        .filter(name -> file.find(name).isEmpty())
        .forEach(name -> missing.add("/" + name));
    for (TreeObject element : elements(file)) {
      for (String part : parts(file, element)) {
        if (TreeReader.child(element, part).isEmpty()) {
          missing.add("/" + element.path() + "/" + part);
        }
      }
    }
    return missing;
  }

  /** The matrices and data frames. */
  static List<TreeObject> elements(TreeReader file) {
    return Stream.concat(
            Stream.of("X", "obs", "var", "raw/X", "raw/var")
                .flatMap(path -> file.find(path).stream()),
            MAPPINGS.stream()
                .flatMap(path -> file.find(path).stream())
                .flatMap(it -> it.children().values().stream()))
        .toList();
  }

  /** The members that an element must have. */
  static List<String> parts(TreeReader file, TreeObject element) {
    return switch (file.text(element, TYPE)) {
      case "csr_matrix", "csc_matrix" -> List.of("data", "indices", "indptr");
      case "categorical" -> List.of("codes", "categories");
      case "nullable-integer", "nullable-boolean", "nullable-string-array" ->
          List.of("values", "mask");
      case "dataframe" ->
          Stream.concat(Stream.of(file.text(element, "_index")), columns(file, element).stream())
              .toList();
      default -> List.of();
    };
  }

  static List<String> columns(TreeReader file, TreeObject frame) {
    return TreeReader.attribute(frame, "column-order").map(file::texts).orElse(List.of());
  }
}
