package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.plugin.ZarrLayout;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A Zarr group or array on a web server, which cannot list. Consolidated metadata names a group's
 * members, an array's grid names its chunks, and the server is asked for each.
 */
final class WebFolder implements StorageEntry.Folder {
  private static final int MAX_DOCUMENT_BYTES = 32 << 20;

  /**
   * @param nodes the paths of the groups and arrays below, or null if nothing names them
   */
  private record Metadata(ListedFolder documents, ZarrLayout layout, @Nullable Set<String> nodes) {}

  private final ObjectStore server;
  private final String prefix;
  private final @Nullable Set<String> inherited;
  private @Nullable Metadata metadata;
  private @Nullable ListedFolder chunks;

  /** {@code inherited} has the nodes below it that an enclosing group's metadata names. */
  WebFolder(ObjectStore server, String key, @Nullable Set<String> inherited) {
    this.server = server;
    this.prefix = key.isEmpty() ? "" : key + "/";
    this.inherited = inherited;
  }

  /** Whether it has a metadata document. */
  boolean isNode() throws IOException {
    return !metadata().documents().listing().isEmpty();
  }

  @Override
  public Object identity() {
    return server.address(prefix);
  }

  @Override
  public Optional<String> caveat() {
    return Optional.of(
        "HTTP cannot list, so only the keys that the array's or the consolidated metadata implies"
            + " were looked for");
  }

  @Override
  public void list(Consumer<String> names) throws IOException {
    Metadata known = metadata();
    known.documents().list(names);
    Set<String> nodes = known.nodes();
    if (known.layout().isArray()) {
      chunks().list(names);
    } else if (nodes != null) {
      nodes.stream().map(path -> path.split("/", 2)[0]).distinct().forEach(names);
    } else {
      throw new RequestFailure(
          "HTTP cannot list, and there is no consolidated metadata; give each array's URL, or the"
              + " store's s3:// URL",
          false);
    }
  }

  @Override
  public @Nullable StorageEntry child(String name) throws IOException {
    Metadata known = metadata();
    Set<String> nodes = known.nodes();
    if (ZarrLayout.DOCUMENTS.contains(name)) {
      return known.documents().child(name);
    } else if (known.layout().isArray()) {
      return chunks().child(name);
    } else if (nodes == null) {
      return null;
    }
    Set<String> below =
        nodes.stream()
            .filter(path -> path.startsWith(name + "/"))
            .map(path -> path.substring(name.length() + 1))
            .collect(Collectors.toSet());
    return nodes.contains(name) || !below.isEmpty()
        ? new WebFolder(server, prefix + name, below)
        : null;
  }

  private synchronized Metadata metadata() throws IOException {
    if (metadata == null) {
      ListedFolder documents = probe(ZarrLayout.DOCUMENTS.iterator(), true);
      Map<String, byte[]> contents = new HashMap<>();
      for (String name : ZarrLayout.DOCUMENTS) {
        Listing.Item item = documents.listing().file(name);
        if (item != null
            && item.size() <= MAX_DOCUMENT_BYTES
            && documents.child(name) instanceof StorageEntry.File file) {
          ByteBuffer content = ByteBuffer.allocate((int) file.size());
          file.opener().open().read(0, content);
          contents.put(name, content.array());
        }
      }
      ZarrLayout layout = new ZarrLayout(contents);
      Set<String> nodes = layout.consolidatedNodes().orElse(null);
      if (nodes != null && inherited != null) {
        nodes.addAll(inherited);
      }
      metadata = new Metadata(documents, layout, nodes == null ? inherited : nodes);
    }
    return metadata;
  }

  private synchronized ListedFolder chunks() throws IOException {
    if (chunks == null) {
      chunks = probe(metadata().layout().chunkKeys(), false);
    }
    return chunks;
  }

  /** Asks for many keys at once. {@code documents} says that they are metadata. */
  private ListedFolder probe(Iterator<String> keys, boolean documents) throws IOException {
    List<Listing.Item> items = new ArrayList<>();
    Queue<FutureTask<Optional<Listing.Item>>> pending = new ArrayDeque<>();
    while (keys.hasNext() || !pending.isEmpty()) {
      if (keys.hasNext() && pending.size() < 2 * HttpClient.CONNECTIONS) {
        String key = keys.next();
        FutureTask<Optional<Listing.Item>> task = new FutureTask<>(() -> probe(key, documents));
        pending.add(task);
        server.downloads().start(task);
      } else {
        Downloads.await(pending.remove()).ifPresent(items::add);
      }
    }
    return new ListedFolder(server, new Listing(items), prefix, "");
  }

  private Optional<Listing.Item> probe(String key, boolean document) throws IOException {
    try {
      RemoteObject.Found found = RemoteObject.probe(server, prefix + key);
      RemoteObject object = found.object();
      // Some servers answer any path with a page.
      return document && found.isPage()
          ? Optional.empty()
          : Optional.of(
              new Listing.Item(key, object.size(), object.tag(), object.modifiedMillis()));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (RequestFailure e) {
      if (document) {
        throw e;
      }
      return Optional.of(new Listing.Item(key, Listing.Item.UNKNOWN_SIZE, 0, 0));
    }
  }
}
