/** One rule for each kind of alert. A rule's comments name the false alarms that it avoids. */
package dev.chunkwatch.streams.rules;
