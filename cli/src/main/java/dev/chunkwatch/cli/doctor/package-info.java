/** The {@code doctor} command: it tries each thing that a node needs, and says how to mend it. */
package dev.chunkwatch.cli.doctor;
