"""Finds seasons and cycles from the values. The calendar only suggests where to look."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import signal, special
from scipy.ndimage import uniform_filter1d

from .programs.lags import lagged
from .programs.trees import waves
from .programs.working import FEWEST_CYCLES, detrended, is_running_total, wave_values

RECENT_ROWS, RECENT_CYCLES = 4000, 30
SIGNIFICANCE, SHORT_SIGNIFICANCE, FEW_ROWS = 1e-4, 0.01, 60


def find_seasons(history: np.ndarray, calendar: Sequence[float]) -> list[float]:
    """Periods in steps, shortest first."""
    columns = [np.diff(series) if is_running_total(series) else series for series in history[-RECENT_ROWS:].T]
    columns = [series / np.ptp(series) for series in columns if np.ptp(series) > 1e-9 * np.abs(series).max()]
    found: list[float] = []
    for period in calendar:
        if sum(_repeats(series, period, found) for series in columns) >= max(len(columns) / 3, 1):
            found.append(period)
    if found:
        return found
    # Every candidate of every series is one more chance of a fluke, which the strict tests allow for.
    votes = Counter(period for series in columns if (period := _cycle(series)))
    return [float(period) for period, _ in votes.most_common(1)]


def _repeats(series: np.ndarray, period: float, known: Sequence[float] = ()) -> bool:
    """An F test of whether the time of the season tells what the last rows and the shorter seasons do not."""
    if len(series) < max(FEWEST_CYCLES * period, 10):
        return False
    rest, times = detrended(series[-max(round(RECENT_CYCLES * period), 200) :], period)
    rest = rest / np.sqrt(np.maximum(uniform_filter1d(rest**2, round(2 * period)), 0) + 1e-12)  # swings may grow
    shorter = [wave_values(waves(each, min(int(each // 2), 6)), times[2:]) for each in known]
    # Under noise, two lags miss a slow wander, which would then pass for a long season. A short series can spare one.
    lately, short = signal.lfilter([1.0], [1.0, -np.exp(-12 / period)], rest), len(series) < FEW_ROWS
    earlier = lagged(np.column_stack([rest, lately]), [(0, 1)] if short else [(0, 1), (0, 2), (1, 1)], 2)

    def unexplained(*more: np.ndarray) -> tuple[float, int]:
        design = np.hstack([earlier, *shorter, *more])
        errors = rest[2:] - design @ np.linalg.lstsq(design, rest[2:])[0]
        return errors @ errors, design.shape[0] - design.shape[1]

    without, all_freedom = unexplained()
    for harmonics in {min(int(period // 2), most) for most in (2, 4 if known else 6)}:
        within, freedom = unexplained(wave_values(waves(period, harmonics), times[2:]))
        if freedom < 2:
            continue
        if within < 1e-6 * len(rest):  # with no noise, two lags alone can follow a wave
            return bool(rest.std() > 0.5)
        ratio = (without / within - 1) * freedom / (all_freedom - freedom)
        if special.fdtrc(all_freedom - freedom, freedom, ratio) < (SHORT_SIGNIFICANCE if short else SIGNIFICANCE):
            return True
    return False


def _cycle(series: np.ndarray) -> int:
    """The lag at which the series, or else its change, is most like itself after having been unlike, or 0."""
    for rest in (signal.detrend(series), signal.detrend(np.diff(series))):
        if rest.std() < 1e-9:
            continue
        likeness = signal.correlate(rest, rest)[len(rest) - 1 :][: len(rest) // 3 + 2] / (rest @ rest)
        peaks = signal.find_peaks(likeness, height=max(0.25, 3 / len(rest) ** 0.5))[0]
        peaks = peaks[likeness[peaks] - np.minimum.accumulate(likeness)[peaks] > 0.35]
        if len(peaks):
            period = int(peaks[likeness[peaks] >= 0.8 * likeness[peaks].max()][0])
            if _repeats(series, period) or (
                len(rest) >= 4 * period and likeness[period] - likeness[:period].min() > 0.7
            ):
                return period
    return 0
