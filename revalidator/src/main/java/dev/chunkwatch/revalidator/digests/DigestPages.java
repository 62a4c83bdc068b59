package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.schemas.AvroCodec;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The digest pages that came before one request. They can be read many times. */
public final class DigestPages implements AutoCloseable {
  private final DigestPageStore store;
  private final List<Page> pages = new ArrayList<>();
  private @Nullable IOException failure;

  private record Page(DigestPageStore.Slot slot, int changes) {}

  public DigestPages(DigestPageStore store) {
    this.store = store;
  }

  public void add(DigestPage page) {
    add(AvroCodec.REQUESTS.encode(new Request(page, null, null, null)), page.getChanges().size());
  }

  /** Takes an encoded {@code Request} that holds a page. */
  public synchronized void add(byte[] encoded, int changes) {
    try {
      pages.add(new Page(store.put(encoded), changes));
    } catch (IOException e) {
      failure = e;
    }
  }

  /**
   * Drops all but the last {@code count} pages, which are the request's own.
   *
   * @throws IOException if any is lost; the others could then make a rewrite look like damage
   */
  public synchronized void keepLast(long count) throws IOException {
    if (failure != null) {
      throw new IOException("the temporary folder cannot hold them: " + failure.getMessage());
    }
    if (pages.size() < count) {
      throw new IOException("only " + pages.size() + " of their " + count + " pages arrived");
    }
    free(pages.subList(0, (int) (pages.size() - Math.max(0, count))));
  }

  public synchronized long changes() {
    return pages.stream().mapToLong(Page::changes).sum();
  }

  public void forEach(Consumer<DigestPage> reader) throws IOException {
    for (Page page : copy()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException();
      }
      reader.accept((DigestPage) AvroCodec.REQUESTS.decode(store.get(page.slot())).getBody());
    }
  }

  private synchronized List<Page> copy() {
    return List.copyOf(pages);
  }

  @Override
  public synchronized void close() {
    free(pages);
  }

  private void free(List<Page> some) {
    some.forEach(page -> store.free(page.slot()));
    some.clear();
  }
}
