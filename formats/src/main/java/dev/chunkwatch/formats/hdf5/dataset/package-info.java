/**
 * Parses what describes an HDF5 dataset: its type, shape, layout and chunk index. Comments cite
 * sections of the HDF5 File Format Specification, version 4.
 */
package dev.chunkwatch.formats.hdf5.dataset;
