/** The {@code doctor} command: it tries each thing that a node needs, and says how to fix it. */
package dev.chunkwatch.cli.doctor;
