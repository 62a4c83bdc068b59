/**
 * The demo: real writers that meet real faults, watched by a stack of their own. Each {@link
 * dev.chunkwatch.cli.demo.Scene} is one job, and names the alerts that it must raise.
 */
package dev.chunkwatch.cli.demo;
