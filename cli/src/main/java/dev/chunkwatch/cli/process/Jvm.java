package dev.chunkwatch.cli.process;

/**
 * Talks to the library that the launcher preloads, {@code c/jvm/exit.c}. That turns every exit
 * status which was not chosen here into 2, so that none of Java's own can pass for a verdict.
 */
public final class Jvm {
  /** As in {@code c/run/task_limits.h}. */
  private static final int PLENTY_OF_TASKS = 1000;

  private static boolean attached;

  private Jvm() {}

  /** Loads the library. Call it before any output, which the library holds back until then. */
  public static void attach() {
    String library = System.getProperty("chunkwatch.jvm.library");
    if (library != null) {
      System.load(library);
      attached = true;
    }
  }

  /** Runs the shutdown hooks and exits. */
  public static void exit(int status) {
    if (attached) {
      chooseStatus(status);
    }
    System.exit(status);
  }

  /** Exits without running the shutdown hooks. */
  static void halt(int status) {
    if (attached) {
      chooseStatus(status);
    }
    Runtime.getRuntime().halt(status);
  }

  /**
   * How many more threads and processes may start; at most {@link #PLENTY_OF_TASKS} are counted.
   */
  public static int freeTasks() {
    return attached ? countFreeTasks() : PLENTY_OF_TASKS;
  }

  /** Whether the task limit is so close that our background threads could starve a job. */
  public static boolean areTasksScarce() {
    return freeTasks() < PLENTY_OF_TASKS;
  }

  private static native void chooseStatus(int status);

  private static native int countFreeTasks();
}
