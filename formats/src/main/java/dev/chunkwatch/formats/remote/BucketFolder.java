package dev.chunkwatch.formats.remote;

import dev.chunkwatch.formats.plugin.ZarrLayout;
import dev.chunkwatch.formats.storage.StorageEntry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a bucket that share a prefix, listed on first use. A small tree and an array are
 * listed whole, as a request for each folder of chunks would be slow; others one level at a time.
 */
final class BucketFolder implements StorageEntry.Folder {
  private static final Pattern ARRAY_KEY = Pattern.compile("\\.zarray|c[./]\\d+([./]\\d+)*+");

  private static final int MAX_EXPECTED_DOCUMENT_BYTES = 64 << 10;

  private record Content(ListedFolder folder, boolean whole) {}

  private final Bucket bucket;
  private final String prefix;
  private @Nullable Content content;

  BucketFolder(Bucket bucket, String key) {
    this.bucket = bucket;
    this.prefix = key.isEmpty() ? "" : key + "/";
  }

  boolean isEmpty() throws IOException {
    return content().folder().listing().isEmpty();
  }

  @Override
  public Object identity() {
    return bucket.address(prefix);
  }

  @Override
  public void list(Consumer<String> names) throws IOException {
    content().folder().list(names);
  }

  @Override
  public @Nullable StorageEntry child(String name) throws IOException {
    Content listed = content();
    StorageEntry child = listed.folder().child(name);
    return child instanceof StorageEntry.Folder && !listed.whole()
        ? new BucketFolder(bucket, prefix + name)
        : child;
  }

  private synchronized Content content() throws IOException {
    if (content == null) {
      ListingPage page = bucket.list(prefix, true, "");
      boolean whole =
          page.next().isEmpty()
              || page.items().stream().anyMatch(item -> ARRAY_KEY.matcher(item.key()).matches());
      if (!whole) {
        page = bucket.list(prefix, false, "");
      }
      List<Listing.Item> items = new ArrayList<>(page.items());
      Set<String> tokens = new HashSet<>();
      while (!page.next().isEmpty()) {
        if (!tokens.add(page.next())) {
          throw new RequestFailure("the server's listing never ends", false);
        }
        page = bucket.list(prefix, whole, page.next());
        items.addAll(page.items());
      }
      content = new Content(new ListedFolder(bucket, new Listing(items), prefix, ""), whole);
      expectMetadata(items);
    }
    return content;
  }

  /** A store's documents are read one after another, and each would wait for its request. */
  private void expectMetadata(List<Listing.Item> items) {
    for (Listing.Item item : items) {
      String name = item.key().substring(item.key().lastIndexOf('/') + 1);
      if (item.size() <= MAX_EXPECTED_DOCUMENT_BYTES && ZarrLayout.DOCUMENTS.contains(name)) {
        item.in(bucket, prefix).expect();
      }
    }
  }
}
