"""One row of the table of peers: two figures, their ratio, and the goals for it."""

from tests.benchmarks import report

HEADINGS = ("Job", "Wirebench", "Peer", "Ratio", "Must", "Aim")


def row(job, ours, peer, theirs, *, must=None, aim=None, show=report.duration):
    """For a cost, such as time. The ratio is how many times better Wirebench does."""
    return _cells(job, show(ours), f"{peer}: {show(theirs)}", theirs / ours, must, aim)


def rate_row(job, ours, peer, theirs, *, must, aim):
    return _cells(job, f"{ours:,.0f}", f"{peer}: {theirs:,.0f}", ours / theirs, must, aim)


def limit_row(job, ours, *, must=None, aim=None, show=report.duration):
    """For a goal that is a ceiling of its own."""
    goals = (report.verdict(show(goal), ours <= goal) if goal else "" for goal in (must, aim))
    return (job, show(ours), "", "", *goals)


def _cells(job, ours, theirs, ratio, must, aim):
    goals = (report.verdict(f"{goal:.3g}x", ratio >= goal) if goal else "" for goal in (must, aim))
    shown = f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"
    return (job, ours, theirs, f"{shown}x", *goals)
