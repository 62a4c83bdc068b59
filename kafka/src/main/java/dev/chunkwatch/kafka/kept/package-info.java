/**
 * What an embedded stack has dropped of its history, and the records that it has kept aside from
 * that because an alert or a running job needs them.
 */
package dev.chunkwatch.kafka.kept;
