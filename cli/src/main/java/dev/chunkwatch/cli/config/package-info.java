/**
 * Settings, and where things are: what the environment, the settings file and the command line ask
 * for.
 */
package dev.chunkwatch.cli.config;
