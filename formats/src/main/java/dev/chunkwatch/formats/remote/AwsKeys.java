package dev.chunkwatch.formats.remote;

/**
 * What requests to S3 are signed with.
 *
 * @param sessionToken empty unless the keys are temporary
 */
record AwsKeys(String id, String secret, String sessionToken) {
  @Override
  public String toString() {
    return "AWS keys";
  }
}
