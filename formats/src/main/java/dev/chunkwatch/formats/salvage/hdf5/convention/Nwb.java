package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import java.util.ArrayList;
import java.util.List;

/** Neurodata Without Borders, whose writer stores the session's description after the data. */
final class Nwb implements Convention {
  private static final List<String> SESSION =
      List.of(
          "file_create_date",
          "identifier",
          "session_description",
          "session_start_time",
          "timestamps_reference_time");
  private static final List<String> GROUPS =
      List.of(
          "acquisition",
          "analysis",
          "general",
          "processing",
          "stimulus",
          "stimulus/presentation",
          "stimulus/templates");
  private static final List<String> APPARATUS =
      List.of("general/devices", "general/extracellular_ephys", "general/optophysiology");

  @Override
  public boolean isFollowedBy(TreeReader file, String name) {
    return name.endsWith(".nwb")
        || file.tree().nodes().stream().anyMatch(node -> TreeReader.has(node, "neurodata_type"));
  }

  @Override
  public String consequence() {
    return "pynwb will refuse the result";
  }

  @Override
  public Role role(TreeObject theirs, TreeReader sibling, TreeReader file) {
    String path = theirs.path();
    String name = TreeReader.nameOf(path);
    if (SESSION.contains(path)
        || GROUPS.contains(path)
        || isWithin(path, "specifications")
        || name.equals("starting_time")
        || name.equals("electrodes")
        || (APPARATUS.stream().anyMatch(group -> isWithin(path, group))
            && usesApparatus(sibling, file))) {
      return Role.DESCRIPTION;
    }
    return name.equals("data") || name.equals("timestamps") ? Role.REQUIRED : Role.OPTIONAL;
  }

  @Override
  public boolean isOfOneFile(String attribute) {
    return attribute.equals("object_id");
  }

  @Override
  public List<String> missing(TreeReader file) {
    List<String> missing = new ArrayList<>();
    if (!TreeReader.has(file.tree().root(), "nwb_version") && file.find("nwb_version").isEmpty()) {
      missing.add("the root's attributes");
    }
    for (String path : List.of("identifier", "session_description", "session_start_time")) {
      if (file.find(path)
          .flatMap(file::dataset)
          .filter(it -> it.isWithdrawn() || it.isWhole())
          .isEmpty()) {
        missing.add("/" + path);
      }
    }
    for (TreeObject series :
        file.find("acquisition").map(it -> it.children().values()).orElse(List.of())) {
      if (!TreeReader.has(series, "neurodata_type")) {
        missing.add("the attributes of /" + series.path());
      }
    }
    return missing;
  }

  /**
   * Whether the file has a series that, in the sibling, refers to electrodes or links to a device.
   */
  private static boolean usesApparatus(TreeReader sibling, TreeReader file) {
    return sibling.tree().nodes().stream()
        .filter(node -> !isWithin(node.path(), "general") && file.find(node.path()).isPresent())
        .anyMatch(
            node -> !node.links().isEmpty() || TreeReader.child(node, "electrodes").isPresent());
  }

  private static boolean isWithin(String path, String group) {
    return path.equals(group) || path.startsWith(group + "/");
  }
}
