"""The limit of a fixed-point iteration, computed with safeguarded Anderson acceleration."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from clustering.distances import Floats

# Maps a state to the next state, or to None if the state has no valid successor.
type Update = Callable[[Floats], Floats | None]

MAX_ITERATIONS = 2000
_FIRST_ATTEMPT_ITERATION = 2
_MAX_ACCELERATED_STEPS = 60
_MEMORY_SIZE = 8
_REGULARISATION = 1e-10
# The least fraction of the error that a plain iteration must remove along every accelerated step. At a lower rate the
# state may be near a saddle point, or the plain iteration may not reach its limit within MAX_ITERATIONS.
_MIN_CONTRACTION = 0.008
# Defect correction, in multiples of `max_step`: the largest first shift, and the shift at which it has converged.
_MAX_CORRECTION = 0.3
_CORRECTION_TOLERANCE = 1e-3


def iterate_states(update: Update, state: Floats, tolerance: float) -> Iterator[tuple[Floats, bool]]:
    """Yield each state of the plain iteration, from the initial one, and whether it has converged."""
    yield state, False
    for _ in range(MAX_ITERATIONS):
        if (next_state := update(state)) is None:
            return
        converged = bool(np.abs(next_state - state).max() <= tolerance)
        state = next_state
        yield state, converged
        if converged:
            return


def find_fixed_point(update: Update, initial_state: Floats, tolerance: float, max_step: float) -> tuple[Floats, bool]:
    """Return the last state of `iterate_states`, and whether it converged, in fewer calls of `update`.

    Acceleration can converge to a saddle point or cross into another basin of attraction, so it never alters the plain
    iteration. It is attempted from plain states at geometrically spaced indices, and a failed attempt is discarded.
    """
    attempt_index = _FIRST_ATTEMPT_ITERATION
    for index, (state, converged) in enumerate(iterate_states(update, initial_state, tolerance)):
        if index == attempt_index and not converged:
            if (limit := _run_anderson(update, state, tolerance, max_step)) is not None:
                return limit, True
            attempt_index = 2 * index + 8
    return state, converged


def approximate_fixed_point(
    update: Update, surrogate: Update, initial_state: Floats, tolerance: float, max_step: float
) -> tuple[Floats, Update] | None:
    """Approximate `find_fixed_point` of an expensive `update` by defect correction of a cheap `surrogate`.

    Return the fixed point and the corrected surrogate, or None if the corrections are large or do not shrink quickly.
    """
    state, converged = find_fixed_point(surrogate, initial_state, tolerance, max_step)
    max_shift = _MAX_CORRECTION * max_step
    while converged:
        exact_output, surrogate_output = update(state), surrogate(state)
        if exact_output is None or surrogate_output is None:
            break
        corrected_update = partial(_apply_correction, surrogate, exact_output - surrogate_output)
        next_state, converged = find_fixed_point(corrected_update, state, tolerance, max_step)
        shift = float(np.abs(next_state - state).max())
        if not converged or shift > max_shift:
            break
        if shift <= _CORRECTION_TOLERANCE * max_step:
            return next_state, corrected_update
        state, max_shift = next_state, shift / 3
    return None


def _apply_correction(surrogate: Update, defect: Floats, state: Floats) -> Floats | None:
    output = surrogate(state)
    return None if output is None else output + defect


def _run_anderson(update: Update, state: Floats, tolerance: float, max_step: float) -> Floats | None:
    """Return None unless the iteration converges and `update` is a contraction along every step."""
    residual_differences = np.zeros((_MEMORY_SIZE, state.size))
    output_differences = np.zeros((_MEMORY_SIZE, state.size))
    regulariser = _REGULARISATION * np.eye(_MEMORY_SIZE)
    step = previous_residual = np.zeros(state.size)
    for index in range(_MAX_ACCELERATED_STEPS):
        if (output := update(state)) is None:
            return None
        residual = (output - state).ravel()
        if np.abs(residual).max() <= tolerance:
            return output
        if index:
            difference = residual - previous_residual
            if -difference.dot(step) < _MIN_CONTRACTION * step.dot(step):
                return None
            norm = difference.dot(difference) ** 0.5
            residual_differences[index % _MEMORY_SIZE] = difference / norm
            output_differences[index % _MEMORY_SIZE] = (step + difference) / norm
        gram_matrix = residual_differences.dot(residual_differences.T) + regulariser
        step = residual - np.linalg.solve(gram_matrix, residual_differences.dot(residual)).dot(output_differences)
        if (step_length := np.abs(step).max()) > max_step:
            step *= max_step / step_length
        state = state + step.reshape(state.shape)
        previous_residual = residual
    return None
