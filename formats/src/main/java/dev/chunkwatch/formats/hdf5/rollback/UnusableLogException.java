package dev.chunkwatch.formats.hdf5.rollback;

/** A log says nothing about the file beside it. The message continues "the rollback log". */
final class UnusableLogException extends Exception {
  private static final long serialVersionUID = 1;

  UnusableLogException(String message) {
    super(message);
  }

  static void requireSound(boolean sound) throws UnusableLogException {
    if (!sound) {
      throw new UnusableLogException("is cut short or damaged");
    }
  }

  static void requireMatch(boolean matches) throws UnusableLogException {
    if (!matches) {
      throw new UnusableLogException(
          "does not match the file, which was changed or replaced after its writer left it");
    }
  }
}
