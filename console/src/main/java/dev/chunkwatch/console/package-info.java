/**
 * The console's server: it checks the token, and shows the answers of the queries module as pages
 * and JSON. All that it shows comes from Kafka, so any number can run.
 */
package dev.chunkwatch.console;
