package dev.chunkwatch.revalidator.rights;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who may do what with one file or folder. A POSIX ACL is evaluated as the kernel does it. Any
 * other ACL that says more than the mode grants nothing here.
 */
final class Permissions {
  static final int READ = 4;
  static final int SEARCH = 1;

  private static final String POSIX_ACL = "system.posix_acl_access";
  private static final String POSIX_DEFAULT_ACL = "system.posix_acl_default";
  private static final String NFS4_ACL = "system.nfs4_acl";
  private static final Set<String> NFS4_CLASSES = Set.of("OWNER@", "GROUP@", "EVERYONE@");
  private static final int MAX_ATTRIBUTE_BYTES = 4096;

  private static final int NAMED_USER = 2;
  private static final int OWNING_GROUP = 4;
  private static final int NAMED_GROUP = 8;

  private final int owner;
  private final int group;
  private final int mode;
  private final Map<Integer, Integer> users = new HashMap<>();
  private final Map<Integer, Integer> groups = new HashMap<>();
  private boolean understood = true;

  /** Follows links. */
  Permissions(Path path) throws IOException {
    Map<String, Object> status = Files.readAttributes(path, "unix:uid,gid,mode");
    owner = (Integer) Objects.requireNonNull(status.get("uid"));
    group = (Integer) Objects.requireNonNull(status.get("gid"));
    mode = (Integer) Objects.requireNonNull(status.get("mode"));
    groups.put(group, mode >> 3 & 7);
    try {
      readAcls(Libc.text(path));
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      understood = false;
    }
  }

  /** An unknown user could be anybody, and so may do only what everybody may. */
  boolean grant(@Nullable UnixUser user, int right) {
    IntPredicate has = rights -> (rights & right) != 0;
    if (!understood) {
      return false;
    } else if (user == null) {
      return has.test(mode & mode >> 6)
          && Stream.concat(users.values().stream(), groups.values().stream()).allMatch(has::test);
    } else if (user.uid() == owner) {
      return has.test(mode >> 6);
    } else if (users.containsKey(user.uid())) {
      return has.test(users.get(user.uid()));
    }
    List<Integer> ofGroups =
        user.groups().stream().map(groups::get).filter(Objects::nonNull).toList();
    return ofGroups.isEmpty() ? has.test(mode) : ofGroups.stream().anyMatch(has::test);
  }

  /** Whether it is for another user alone, whichever groups this one has on other hosts. */
  boolean exclude(@Nullable UnixUser user) {
    return understood && user != null && user.uid() != owner && (mode & 077) == 0;
  }

  private void readAcls(byte[] path) {
    byte[] names = new byte[MAX_ATTRIBUTE_BYTES];
    long length = Libc.listxattr(path, names, names.length);
    if (length < 0) {
      understood = Native.getLastError() == Libc.EOPNOTSUPP;
      return;
    }
    for (String name :
        new String(names, 0, (int) length, StandardCharsets.ISO_8859_1).split("\0", -1)) {
      if (name.equals(POSIX_ACL)) {
        readPosixAcl(attribute(path, name).order(ByteOrder.LITTLE_ENDIAN));
      } else if (name.equals(NFS4_ACL)) {
        understood &= namesNobody(attribute(path, name));
      } else if (name.startsWith("system.") && name.contains("acl")) {
        understood &= name.equals(POSIX_DEFAULT_ACL);
      }
    }
  }

  /** Empty if it cannot be read. */
  private static ByteBuffer attribute(byte[] path, String name) {
    byte[] value = new byte[MAX_ATTRIBUTE_BYTES];
    long length = Libc.getxattr(path, Libc.text(name), value, value.length);
    return ByteBuffer.wrap(value, 0, (int) Math.max(0, length));
  }

  /** A version, then a tag, rights and an id for each entry. The mode's group bits are the mask. */
  private void readPosixAcl(ByteBuffer acl) {
    understood &= acl.getInt() == 2;
    groups.clear();
    while (acl.hasRemaining()) {
      int tag = acl.getShort();
      int rights = acl.getShort() & mode >> 3 & 7;
      int id = acl.getInt();
      if (tag == NAMED_USER) {
        users.put(id, rights);
      } else if (tag == OWNING_GROUP || tag == NAMED_GROUP) {
        groups.merge(tag == OWNING_GROUP ? group : id, rights, (one, other) -> one | other);
      }
    }
  }

  /**
   * NFS 4 gives every file an ACL, which mostly repeats the mode: a count, then a type, flags,
   * rights and a padded name for each entry.
   */
  static boolean namesNobody(ByteBuffer acl) {
    for (int left = acl.getInt(); left > 0; left--) {
      acl.position(acl.position() + 3 * Integer.BYTES);
      int length = acl.getInt();
      byte[] who = new byte[Math.min(Math.max(length, 0), acl.remaining())];
      acl.get(who).position(acl.position() + (-length & 3));
      if (!NFS4_CLASSES.contains(new String(who, StandardCharsets.ISO_8859_1))) {
        return false;
      }
    }
    return true;
  }
}
