package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import java.util.Set;

/** Removes a variable's references to dimensions where netCDF would not open the file with them. */
public final class DimensionLinks {
  private static final Set<String> NAMES = Set.of("DIMENSION_LIST", "_Netcdf4Coordinates");

  private DimensionLinks() {}

  public static void dropLost(ObjectTree tree, SalvageNotes notes) {
    for (TreeObject node : tree.nodes()) {
      boolean listed = false;
      boolean isScale = false;
      for (Attribute attribute : node.attributes()) {
        String name = attribute.name().bytes();
        listed |= name.equals("DIMENSION_LIST") && leadsSomewhere(tree, node, attribute);
        isScale |= name.equals("CLASS");
      }
      if (!listed
          && !isScale
          && node.attributes().removeIf(a -> NAMES.contains(a.name().bytes()))) {
        notes.add("/" + node.path() + " has lost the names of its dimensions");
        node.changeAttributes();
      }
    }
  }

  private static boolean leadsSomewhere(ObjectTree tree, TreeObject node, Attribute dimensions) {
    try {
      return tree.references().targets(dimensions.type(), dimensions.data()).stream()
          .allMatch(at -> tree.at(at).filter(scale -> isVisible(tree, scale, node)).isPresent());
    } catch (Defect e) {
      return false;
    }
  }

  /** netCDF looks for a dimension only in the variable's group and in those above it. */
  private static boolean isVisible(ObjectTree tree, TreeObject scale, TreeObject variable) {
    String group = scale.path().substring(0, scale.path().lastIndexOf('/') + 1);
    return !tree.netcdf().found() || !tree.hasLosses() || variable.path().startsWith(group);
  }
}
