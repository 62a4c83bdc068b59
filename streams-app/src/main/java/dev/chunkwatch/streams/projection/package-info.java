/**
 * The first phase: rules that keep the state which all others read, and signal its changes. They
 * raise no alert and publish nothing.
 */
package dev.chunkwatch.streams.projection;
