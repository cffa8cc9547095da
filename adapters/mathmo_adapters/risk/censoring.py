"""The outcome at a horizon, weighted by the inverse probability of still being followed (Graf et al., 1999)."""

import numpy as np

LEAST_FOLLOWED, LEAST_AT_RISK = 0.7, 0.2


def still_followed(time: np.ndarray, event: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The Kaplan-Meier chance of not being censored before each of those times. In a tie, the event comes first."""
    times, rank, counts = np.unique(time, return_inverse=True, return_counts=True)
    later = len(time) - counts.cumsum()
    exposed = later + np.bincount(rank, 1 - event)
    staying = np.divide(later, exposed, out=np.ones(len(times)), where=exposed > 0)
    return np.append(1.0, staying.cumprod())[np.searchsorted(times, at)]


def at_horizon(time: np.ndarray, event: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and weights. A row censored earlier hands its weight on to the rows that were followed for longer."""
    outcome = (event > 0) & (time <= horizon)
    known = outcome | (time >= horizon)
    return outcome.astype(float), known / np.where(known, still_followed(time, event, np.minimum(time, horizon)), 1)


def usual_horizon(time: np.ndarray, event: np.ndarray) -> float:
    """The latest round time by which few rows have been lost and many are still at risk."""
    times = np.unique(time[time > 0])
    at_risk = 1 - np.searchsorted(np.sort(time), times) / len(time)
    fit = (still_followed(time, event, times) >= LEAST_FOLLOWED) & (at_risk >= LEAST_AT_RISK)
    latest = times[fit].max(initial=times[0])
    if latest == times[-1] and np.mean(time == latest) >= LEAST_AT_RISK:  # a study of fixed length
        return float(latest)
    unit = 10 ** np.floor(np.log10(latest))
    return float(f"{np.floor(latest / unit + 1e-9) * unit:g}")
