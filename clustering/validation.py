"""Argument checks for the public functions. Each raises ValueError naming the parameter and its value."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from clustering.distances import Floats

# The sum of the squares of larger values can overflow.
_MAX_MAGNITUDE = 1e140


def validate_matrix(value: ArrayLike, name: str) -> Floats:
    try:
        matrix = np.asarray(value, dtype=float, order="F")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of numbers, all of the same length.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{name} must have a row for each point and a column for each coordinate, not {matrix.shape}.")
    if not (is_valid := np.abs(matrix) < _MAX_MAGNITUDE).all():
        row, column = np.argwhere(~is_valid)[0]
        raise ValueError(f"{name}[{row}, {column}] is {matrix[row, column]}: NaN, infinite or too large to square.")
    return matrix


def validate_vector(value: ArrayLike, name: str, length: int, minimum: float = -np.inf) -> Floats:
    """Broadcast a scalar `value` to `length` elements."""
    try:
        vector = np.full(length, value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a number or a sequence of {length} numbers.") from error
    if not (is_valid := np.isfinite(vector) & (vector >= minimum)).all():
        index = is_valid.argmin()
        raise ValueError(f"{name}[{index}] is {vector[index]}: NaN, infinite or less than {minimum}.")
    return vector


def validate_integer(value: int, name: str, minimum: int) -> None:
    if not isinstance(value, Integral) or value < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}.")


def validate_number(value: float, name: str, minimum: float, maximum: float = np.inf) -> None:
    if not isinstance(value, Real) or not minimum <= value <= maximum or value == np.inf:
        raise ValueError(f"{name} must be a finite number in [{minimum}, {maximum}], not {value!r}.")
