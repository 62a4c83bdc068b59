/**
 * The {@code demo} command: real writers meet real faults, watched by a stack of their own. Each
 * {@link dev.chunkwatch.cli.demo.DemoScenario} is one job with the alerts that it must raise.
 */
package dev.chunkwatch.cli.demo;
