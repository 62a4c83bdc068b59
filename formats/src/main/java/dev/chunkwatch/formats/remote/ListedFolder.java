package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A folder within a listing that has every key below it.
 *
 * @param root the listing's prefix
 * @param path this folder's prefix within the listing; like the root, empty or ending in a slash
 */
record ListedFolder(ObjectStore store, Listing listing, String root, String path)
    implements StorageEntry.Folder {
  @Override
  public Object identity() {
    return store.address(root + path);
  }

  @Override
  public void list(Consumer<String> names) {
    // These would lead a copy out of its folder, and a request to another key.
    listing.names(
        path,
        name -> {
          if (!name.equals(".") && !name.equals("..")) {
            names.accept(name);
          }
        });
  }

  @Override
  public @Nullable StorageEntry child(String name) throws IOException {
    String key = path + name;
    Listing.Item item = listing.file(key);
    // Some programs mark a folder with an empty object of its name.
    if ((item == null || item.size() == 0) && listing.hasFolder(key)) {
      return new ListedFolder(store, listing, root, key + "/");
    } else if (item == null) {
      return null;
    } else if (item.size() == Listing.Item.UNKNOWN_SIZE) {
      return RemoteObject.find(store, root + key).asFile();
    }
    return item.in(store, root).asFile();
  }
}
