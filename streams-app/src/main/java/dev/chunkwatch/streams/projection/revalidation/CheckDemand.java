package dev.chunkwatch.streams.projection.revalidation;

/**
 * What is wanted of a target's next check. Demands add up until they are met.
 *
 * @param urgent whether to check without waiting for the target to be quiet
 * @param whole whether a sample will not do
 * @param again whether only a new request will do, and no verdict or request that exists
 */
record CheckDemand(boolean urgent, boolean whole, boolean again) {
  static final CheckDemand NONE = new CheckDemand(false, false, false);

  /** After a suspicion, a changed stamp, or a user's {@code revalidate}. */
  static final CheckDemand FULL_RECHECK = new CheckDemand(true, true, true);

  /** Somebody waits for the job to settle. */
  static CheckDemand ofSettle(boolean whole) {
    return new CheckDemand(true, whole, false);
  }

  /** The target changed during its check. */
  static CheckDemand ofRetry(boolean whole) {
    return new CheckDemand(false, whole, true);
  }

  CheckDemand plus(CheckDemand other) {
    return new CheckDemand(urgent || other.urgent, whole || other.whole, again || other.again);
  }

  /** What is left once a new request has been made. */
  CheckDemand requested() {
    return new CheckDemand(urgent, whole, false);
  }
}
