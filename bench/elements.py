"""Finite-element matrices of the kinds that users bring, on irregular meshes of simplices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import scipy.spatial
from numpy.typing import NDArray

Array = NDArray[Any]
Sparse = Any


class Mesh:
    """A unit square or cube with `side` cells along each edge, whose inner nodes are displaced."""

    def __init__(self, side: int, dimensions: int = 2, length: float = 1.0) -> None:
        grid = np.indices([side + 1] * dimensions).reshape(dimensions, -1).T
        on_wall = (grid == 0) | (grid == side)
        reach = 0.3 if dimensions == 2 else 0.15
        shifts = np.random.default_rng(side).uniform(-reach, reach, grid.shape)
        self.points = (grid + np.where(on_wall, 0, shifts)) / side
        self.walls = on_wall.any(axis=1)
        if dimensions == 2:
            self.cells = scipy.spatial.Delaunay(self.points).simplices.astype(np.int64)
        else:  # a tetrahedron for each path along a cube's edges to its far corner
            corners = np.flatnonzero((grid < side).all(axis=1))
            orders = itertools.permutations([1, side + 1, (side + 1) ** 2])
            paths = np.array([np.cumsum([0, *steps]) for steps in orders])
            self.cells = (corners[:, None, None] + paths).reshape(-1, 4)
        self.points[:, 0] *= length
        vertices = self.points[self.cells]
        affine = np.insert(vertices, 0, 1, axis=2)
        self.centres = vertices.mean(axis=1)
        self.sizes = abs(np.linalg.det(affine)) / math.factorial(dimensions)
        self.slopes = np.linalg.inv(affine)[:, 1:].transpose(0, 2, 1)  # cell, vertex, axis

    def assemble(
        self, local: Array, rows: Array | None = None, cols: Array | None = None
    ) -> Sparse:
        """Adds up a matrix for each cell, times its size. The unknowns default to its vertices."""
        rows = self.cells if rows is None else rows
        cols = rows if cols is None else cols
        i, j = np.broadcast_arrays(rows[:, :, None], cols[:, None, :])
        values = local * self.sizes[:, None, None]
        return scipy.sparse.csr_matrix((values.ravel(), (i.ravel(), j.ravel())))

    def stiffness(self) -> Array:
        return np.asarray(self.slopes @ self.slopes.transpose(0, 2, 1))

    def mass(self) -> Array:
        vertices = self.cells.shape[1]
        local = (1 + np.eye(vertices)) / (vertices * (vertices + 1))
        return np.broadcast_to(local, (len(self.cells), vertices, vertices))


def held(matrix: Sparse, is_held: Array) -> Sparse:
    return matrix[~is_held][:, ~is_held]


def poisson(side: int) -> Sparse:
    mesh = Mesh(side)
    return held(mesh.assemble(mesh.stiffness()), mesh.walls)


def jumps(side: int) -> Sparse:
    """A third of 64 tiles conduct a million times better."""
    mesh = Mesh(side)
    tile = (mesh.centres * 8).astype(int) @ [8, 1]
    conductivity = np.where(np.random.default_rng(0).permutation(64) < 21, 1e6, 1)[tile]
    return held(mesh.assemble(conductivity[:, None, None] * mesh.stiffness()), mesh.walls)


def anisotropic(side: int) -> Sparse:
    """Fibres that lie askew to the mesh conduct a thousand times better."""
    mesh = Mesh(side)
    along = mesh.slopes @ [math.sqrt(3) / 2, 0.5]
    local = along[:, :, None] * along[:, None, :] + 1e-3 * mesh.stiffness()
    return held(mesh.assemble(local), mesh.walls)


def convection(side: int) -> Sparse:
    """A vortex at a Peclet number of 10,000, with streamline diffusion."""
    mesh, diffusion = Mesh(side), 1e-4
    x, y = np.pi * mesh.centres.T
    wind = 2 * np.stack([-np.sin(x) * np.cos(y), np.cos(x) * np.sin(y)], axis=1)
    along = np.einsum("cva,ca->cv", mesh.slopes, wind)
    delay = 1 / (2 * side * np.linalg.norm(wind, axis=1) + 4 * diffusion * side**2)
    tests = 1 / 3 + delay[:, None] * along
    local = tests[:, :, None] * along[:, None, :] + diffusion * mesh.stiffness()
    return held(mesh.assemble(local), mesh.walls)


def elasticity(side: int) -> Sparse:
    """A steel cantilever, five times as long as it is thick."""
    mesh, lame, shear = Mesh(side, 3, length=5), 1.2e11, 8e10
    outer = np.einsum("cia,cjb->ciajb", mesh.slopes, mesh.slopes)
    local = lame * outer + shear * outer.transpose(0, 1, 4, 3, 2)
    local += shear * np.einsum("cij,ab->ciajb", mesh.stiffness(), np.eye(3))
    unknowns = (3 * mesh.cells[:, :, None] + np.arange(3)).reshape(-1, 12)
    matrix = mesh.assemble(local.reshape(-1, 12, 12), unknowns)
    return held(matrix, np.repeat(mesh.points[:, 0] == 0, 3))


def stokes(side: int) -> Sparse:
    """Quadratic velocities and linear pressures, in a box with one open side."""
    mesh, pairs = Mesh(side), np.array([[0, 1], [1, 2], [2, 0]])
    edges, number = np.unique(
        np.sort(mesh.cells[:, pairs]).reshape(-1, 2), axis=0, return_inverse=True
    )
    nodes = np.hstack([mesh.cells, len(mesh.points) + number.reshape(-1, 3)])
    points = np.vstack([mesh.points, mesh.points[edges].mean(axis=1)])

    # The edges' midpoints integrate a quadratic exactly.
    unit = np.eye(3)
    at = unit[pairs].mean(axis=1)
    of_vertices = (4 * at[:, :, None] - 1) * unit
    of_edges = 4 * np.einsum("qek,ekv->qev", at[:, pairs], unit[pairs[:, ::-1]])
    slopes = np.einsum("qnv,cva->cqna", np.hstack([of_vertices, of_edges]), mesh.slopes)

    is_free = (points[:, 0] > 0) & (points[:, 1] > 0) & (points[:, 1] < 1)
    viscous = held(mesh.assemble(np.einsum("cqia,cqja->cij", slopes, slopes) / 3, nodes), ~is_free)
    unknowns = (2 * nodes[:, :, None] + np.arange(2)).reshape(-1, 12)
    local = np.einsum("qp,cqna->cpna", at, slopes).reshape(-1, 3, 12) / -3
    divergence = mesh.assemble(local, mesh.cells, unknowns)[:, np.repeat(is_free, 2)]
    momentum = scipy.sparse.kron(viscous, scipy.sparse.identity(2), format="csr")
    return scipy.sparse.bmat([[momentum, divergence.T], [divergence, None]], format="csr")


def neumann(side: int) -> Sparse:
    """No wall holds it, so x is known only up to a constant."""
    mesh = Mesh(side)
    return mesh.assemble(mesh.stiffness())


def penalty(side: int) -> Sparse:
    """The walls are held by 1e30 on the diagonal."""
    mesh = Mesh(side)
    return (mesh.assemble(mesh.stiffness()) + scipy.sparse.diags(1e30 * mesh.walls)).tocsr()


def identity_rows(side: int) -> Sparse:
    """The walls' rows are the identity's, and their columns stay."""
    mesh = Mesh(side)
    walls = scipy.sparse.diags(1.0 * mesh.walls)
    matrix = mesh.assemble(mesh.stiffness())
    return (matrix - walls @ matrix + walls).tocsr()


def helmholtz(side: int) -> Sparse:
    """Six wavelengths between walls that absorb them: complex symmetric, and indefinite."""
    mesh, wavenumber = Mesh(side), 40
    inside = mesh.assemble(mesh.stiffness() - wavenumber**2 * mesh.mass())
    return (inside - scipy.sparse.diags(1j * wavenumber / side * mesh.walls)).tocsr()


def eddy_currents(side: int) -> Sparse:
    """A conducting ball in a cube, twenty skin depths across: complex symmetric."""
    mesh = Mesh(side, 3)
    conducts = np.linalg.norm(mesh.centres - 0.5, axis=1) < 0.3
    local = mesh.stiffness() + 2e3j * conducts[:, None, None] * mesh.mass()
    return held(mesh.assemble(local), mesh.walls)


# Each with the side that gives some 60,000 rows.
KINDS: dict[str, tuple[Callable[[int], Sparse], int]] = {
    make.__name__: (make, side)
    for make, side in [
        (poisson, 250),
        (jumps, 250),
        (anisotropic, 250),
        (convection, 250),
        (elasticity, 26),
        (stokes, 80),
        (neumann, 250),
        (penalty, 250),
        (identity_rows, 250),
        (helmholtz, 250),
        (eddy_currents, 36),
    ]
}
