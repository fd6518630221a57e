"""The CNN's grid, and a quicker way to compute its first block."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boldproof.decoding.networks.graph.backend import keras, tf
from boldproof.types import Bools, Ints

Shape = tuple[int, ...]


def feature_grid(mask: Bools) -> Ints:
    """The feature at each voxel of the mask's bounding box, counting from 1, and 0 for none.

    The box grows to whole pooling cells. Its longest axis goes last, where CPU kernels vectorise.
    """
    voxels = np.argwhere(mask)
    voxels -= voxels.min(axis=0)
    extent = voxels.max(axis=0) + 1
    grid = np.zeros(extent + extent % pool_shape(tuple(extent)), np.int32)
    grid[tuple(voxels.T)] = 1 + np.arange(len(voxels))
    return grid.transpose(np.argsort(extent, kind="stable"))


def pool_shape(grid: Shape) -> Shape:
    return tuple(min(2, int(size)) for size in grid)


def kernel_shape(grid: Shape, width: int) -> Shape:
    """Without the taps that would only ever meet padding, as across a single slice."""
    return tuple(min(width, 2 * size - 1) for size in grid)


def same_padding(kernel: Shape) -> list[tuple[int, int]]:
    return [((width - 1) // 2, width // 2) for width in kernel]


class PooledConvolution(keras.Layer):
    """Features to volume, padding, `convolution` and average pooling, in one step.

    TensorFlow's convolutions are slow on one channel. Here each pooling cell gathers the window
    that its voxels see, one matrix product convolves them all, and the cells away from the mask,
    which are all alike, are computed once.
    """

    def __init__(self, grid: Ints, convolution: keras.layers.Conv3D) -> None:
        super().__init__()
        padded = np.pad(grid, same_padding(convolution.kernel_size))
        self.convolution = convolution
        self.convolution.build((None, *padded.shape, 1))
        self._pool = pool_shape(grid.shape)
        window = np.add(convolution.kernel_size, self._pool) - 1
        every_cell = tuple(slice(None, None, step) for step in self._pool)
        windows = sliding_window_view(padded, tuple(window))[every_cell]
        self._cells = windows.shape[:3]
        self._windows, self._window_of_cell = np.unique(
            windows.reshape(-1, window.prod()), axis=0, return_inverse=True
        )
        self.built = True

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], *self._cells, self.convolution.filters)

    def call(self, features: Any) -> Any:
        (n_windows, n_taps), filters = self._windows.shape, self.convolution.filters
        by_voxel = tf.pad(tf.transpose(features), [[1, 0], [0, 0]])
        taps = tf.reshape(tf.gather(by_voxel, self._windows.T), [n_taps, -1])
        pooled = self._activate_and_pool(tf.matmul(taps, self._kernels(), transpose_a=True))
        cells = tf.gather(tf.reshape(pooled, [n_windows, -1, filters]), self._window_of_cell)
        return tf.reshape(tf.transpose(cells, [1, 0, 2]), [-1, *self._cells, filters])

    def _kernels(self) -> Any:
        """Taps × (voxels of a cell × filters): the kernel, shifted to each voxel's place."""
        kernel = self.convolution.kernel[..., 0, :]
        shifted = [
            tf.pad(kernel, [*zip(place, np.subtract(self._pool, place) - 1, strict=True), (0, 0)])
            for place in np.ndindex(self._pool)
        ]
        return tf.reshape(tf.concat(shifted, axis=-1), [self._windows.shape[1], -1])

    def _activate_and_pool(self, sums: Any) -> Any:
        n_voxels, filters = math.prod(self._pool), self.convolution.filters
        if self.convolution.use_bias:
            sums = tf.nn.bias_add(sums, tf.tile(self.convolution.bias, [n_voxels]))
        active = self.convolution.activation(tf.reshape(sums, [-1, filters]))
        averaging = np.tile(np.eye(filters, dtype=np.float32) / n_voxels, (n_voxels, 1))
        return tf.matmul(tf.reshape(active, [-1, n_voxels * filters]), averaging)
