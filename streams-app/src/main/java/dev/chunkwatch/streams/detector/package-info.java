/**
 * The second phase, with one package for each kind of alert. A detector reads the projections'
 * state and knows no other detector.
 */
package dev.chunkwatch.streams.detector;
