package dev.chunkwatch.queries.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.schemas.Setting;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The tokens in personal links to the console. A site agent signs one for its caller, with a key
 * that the console also has. A token is {@code ROLE.EXPIRY.USER.SIGNATURE}.
 */
public final class PersonalTokens {
  public static final Setting<String> KEY_FILE =
      new Setting<>("console.key-file", "", String::strip);

  private static final String ALGORITHM = "HmacSHA256";

  private final SecretKeySpec key;

  public PersonalTokens(String key) {
    this.key = new SecretKeySpec(key.getBytes(UTF_8), ALGORITHM);
  }

  public String sign(Viewer viewer, Instant expiry) {
    String role = viewer.operator() ? "operator" : "user";
    String claim =
        role + "." + expiry.getEpochSecond() + "." + encode(viewer.user().getBytes(UTF_8));
    return claim + "." + signature(claim);
  }

  /** Empty if the token is not ours, or has expired. */
  public Optional<Viewer> verify(String token, Instant now) {
    int end = token.lastIndexOf('.');
    String claim = token.substring(0, Math.max(0, end));
    if (!MessageDigest.isEqual(
        signature(claim).getBytes(UTF_8), token.substring(end + 1).getBytes(UTF_8))) {
      return Optional.empty();
    }
    String[] parts = claim.split("\\.", -1);
    String user = new String(Base64.getUrlDecoder().decode(parts[2]), UTF_8);
    return Optional.of(new Viewer(user, parts[0].equals("operator")))
        .filter(viewer -> now.getEpochSecond() < Long.parseLong(parts[1]));
  }

  private String signature(String claim) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(key);
      return encode(mac.doFinal(claim.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
