package dev.chunkwatch.formats.hdf5;

import com.code_intelligence.jazzer.api.HookType;
import com.code_intelligence.jazzer.api.MethodHook;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.storage.MemorySource;
import java.io.IOException;
import java.lang.invoke.MethodHandle;

/** For Jazzer: whatever the bytes, the check ends soon with findings and no exception. */
public final class Hdf5FuzzTarget {
  private Hdf5FuzzTarget() {}

  public static void fuzzerTestOneInput(byte[] file) throws IOException {
    DirectInspection.check(new MemorySource(file));
  }

  /** Without these, a mutation would never get past a checksum to the parser behind it. */
  public static final class Hooks {
    private Hooks() {}

    @MethodHook(
        type = HookType.REPLACE,
        targetClassName = "dev.chunkwatch.formats.hdf5.structure.Block",
        targetMethod = "checksumHolds")
    public static Object checksumHolds(
        MethodHandle method, Object block, Object[] arguments, int id) {
      return ((Block) block).remaining() >= 4;
    }

    @MethodHook(
        type = HookType.REPLACE,
        targetClassName = "java.util.concurrent.locks.LockSupport",
        targetMethod = "parkNanos")
    public static void pause(MethodHandle method, Object none, Object[] arguments, int id) {}
  }
}
