/**
 * The groups and datasets of a damaged HDF5 file, as read from the file itself or rebuilt from its
 * history or from a sibling file.
 */
package dev.chunkwatch.formats.salvage.hdf5.model;
