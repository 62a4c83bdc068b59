package dev.chunkwatch.formats.plugin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.plugin.transfer.Hdf5Signature;
import dev.chunkwatch.formats.plugin.transfer.Netcdf3Signature;
import dev.chunkwatch.formats.plugin.transfer.TextModeTransfer;
import dev.chunkwatch.formats.search.Siblings.Content;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * What a file is that no plug-in recognises.
 *
 * @param format what it was before it was damaged, if that shows
 */
public record UnrecognisedFile(Format format, Content content, Finding finding) {
  private static final int HEAD_BYTES = 512;

  /** Other formats may start with zeros, but not with this many. */
  private static final int MAX_LEADING_ZEROS = 64 << 10;

  private static final Pattern WEB_PAGE =
      Pattern.compile(
          "(?is)(?:\357\273\277)?\\s*(?:<\\?xml[^>]*>\\s*)?(?:<!--.*?-->\\s*)?"
              + "<(?:!doctype\\s+html|html|head|body|error>)");
  private static final Pattern WEB_PAGE_NAME = Pattern.compile("(?is).*\\.(x?html?|xml)");

  /** Reads little, unless the file went through a text-mode transfer. */
  public static UnrecognisedFile of(OpenTarget.File file) throws IOException {
    ByteSource bytes = file.bytes();
    String head = start(bytes, HEAD_BYTES);
    if (head.isEmpty()) {
      return blank(FindingKind.EMPTY_FILE, Outcome.INCOMPLETE, "the file is empty");
    } else if (head.startsWith("version https://git-lfs.github.com/spec/")) {
      return placeholder("a Git LFS pointer; `git lfs pull` fetches the data");
    } else if (head.startsWith("/annex/objects/")) {
      return placeholder("a git-annex pointer; `git annex get` fetches the data");
    } else if (WEB_PAGE.matcher(head).lookingAt()
        && !WEB_PAGE_NAME.matcher(file.location().name()).matches()) {
      return placeholder("an HTML or XML page that a server sent, such as a login or error page");
    }
    Optional<TextModeTransfer> transfer =
        head.startsWith("\211HDF") ? TextModeTransfer.detect(bytes) : Optional.empty();
    if (transfer.isPresent()) {
      return after(transfer.get());
    } else if (Hdf5Signature.isHit(bytes)) {
      return hit(Format.HDF5, "HDF5");
    } else if (Netcdf3Signature.restore(bytes).isPresent()) {
      return hit(Format.NETCDF3, "NetCDF-3");
    }
    boolean named = FormatPlugins.isNamedLikeTargetFile(file.location());
    if (named && FormatPlugins.isStartOfSignature(head)) {
      return blank(FindingKind.TRUNCATED, Outcome.DAMAGED, "the file ends within its signature");
    } else if (isZeros(head) && (named || isZeros(start(bytes, MAX_LEADING_ZEROS)))) {
      return blank(
          FindingKind.ZEROED, Outcome.DAMAGED, "the file has zeros where its header belongs");
    }
    return new UnrecognisedFile(
        Format.UNKNOWN,
        isZeros(head) ? Content.BLANK : Content.FOREIGN,
        Finding.of(
            FindingKind.UNKNOWN_FORMAT,
            Outcome.UNVERIFIED,
            "the file is not HDF5, NetCDF or a zipped Zarr store"));
  }

  static UnrecognisedFile after(TextModeTransfer transfer) {
    String detail =
        transfer.describe()
            + (transfer.original().isPresent()
                ? ", which salvage can undo"
                : ", which cannot be undone");
    return new UnrecognisedFile(
        transfer.format(),
        Content.TARGET,
        Finding.of(FindingKind.TEXT_MODE, Outcome.DAMAGED, detail));
  }

  private static UnrecognisedFile hit(Format format, String name) {
    String detail = "the file is " + name + ", but the signature in its first bytes is damaged";
    return new UnrecognisedFile(
        format, Content.TARGET, Finding.of(FindingKind.BAD_SIGNATURE, Outcome.DAMAGED, detail));
  }

  private static UnrecognisedFile placeholder(String what) {
    return blank(
        FindingKind.PLACEHOLDER, Outcome.INCOMPLETE, "the file is not the data, but " + what);
  }

  private static UnrecognisedFile blank(FindingKind kind, Outcome outcome, String detail) {
    return new UnrecognisedFile(Format.UNKNOWN, Content.BLANK, Finding.of(kind, outcome, detail));
  }

  private static boolean isZeros(String bytes) {
    return bytes.chars().allMatch(value -> value == 0);
  }

  private static String start(ByteSource file, int max) throws IOException {
    byte[] bytes = new byte[(int) Math.min(max, file.size())];
    if (bytes.length > 0) {
      file.read(0, ByteBuffer.wrap(bytes));
    }
    return new String(bytes, ISO_8859_1);
  }
}
