"""The driver's file, and the code that follows it. Nothing here sends or learns.

A *source* says where a value comes from. It gives ABSENT when the run has no such value.
"""

from typing import TypeAlias

from wirebench_workflows.machine import checks, composed, computed, stored

Source: TypeAlias = (
    stored.Stored | stored.Constant | stored.Goal | stored.Outdated | stored.Newest
    | stored.Position | stored.Fresh | computed.Cut | computed.Call | computed.Plus
    | computed.Minus | composed.If | computed.Count | computed.Sum | computed.Joined
    | computed.Converted | computed.Text | composed.Pick | composed.Else | composed.Filtered
    | composed.Sorted | composed.Entry | composed.Each | composed.Maybe | composed.Agreed
    | composed.Formerly | composed.Array | composed.Object | checks.Present | checks.Among
    | checks.Repeated | checks.Has | checks.Compared | checks.Band | checks.Rank | checks.More
    | checks.NewField
)  # fmt: skip
