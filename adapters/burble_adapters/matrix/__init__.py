"""Matrix, with matrix-nio's end-to-end encryption."""

from burble_adapters.matrix.adapter import MatrixAdapter

__all__ = ["MatrixAdapter"]
