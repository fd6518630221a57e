import numpy as np

from boldproof.plots.mrf import plot_regions
from boldproof.plots.outlines import outline


def edges(x, y):
    points = np.column_stack([x, y]).reshape(-1, 3, 2)
    assert np.isnan(points[:, 2]).all()
    return {frozenset(map(tuple, ends)) for ends in points[:, :2].tolist()}


def box(left, right, bottom, top):
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return {frozenset([corners[k - 1], corners[k]]) for k in range(4)}


def test_unlike_neighbours_are_parted_and_like_ones_are_not():
    extent = (10, 16, 0, 8)
    parted = edges(*outline(np.array([[0, 1, 2], [0, 0, 0]]), extent))
    assert parted == box(12, 14, 4, 8) | box(14, 16, 4, 8)
    joined = edges(*outline(np.array([[0, 1, 1], [0, 0, 0]]), extent))
    assert joined == box(12, 14, 4, 8) ^ box(14, 16, 4, 8)


def test_a_region_is_outlined_on_its_own_voxel():
    labels = np.zeros((5, 3, 1))
    labels[3, 0] = 1
    for picture in (False, True):
        axes = plot_regions(labels + 1, labels, np.eye(4), picture=picture).axes[0]
        assert axes.images[0].get_array()[0, 3] == 2
        assert edges(*axes.lines[0].get_data()) == box(2.5, 3.5, -0.5, 0.5)
