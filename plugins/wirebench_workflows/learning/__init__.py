"""Learns a state machine from recordings. Nothing here knows a target or a protocol.

`learner.learn` turns the recordings into traces, finds their loops and branch points, groups them
into states, and gives each request its sources and each choice its rules. `compiler` repeats that
under other interpretations while something is unexplained, and then checks the gates.

Terms:

- A *trace* is a recording as a chain of *visits*. A visit is a step, a branch point, or a loop's
  *head*, end or taking of an item. Its *label* names it, and is the same in all recordings.
- A visit's *choice* is what follows it: the next label, or the end.
- A *source* says where a value comes from. It *explains* an argument if it gives the recorded value
  every time. A source that explains the same as the chosen one is its *rival*.
- A *sample* is the value that an argument had in one request. `dataflow` looks for a source that
  holds it, and then for one that works it out, in `choosing`, `formulas`, `edits`, `templates` and
  `structures`. These explain the parts of a value in the same way.
- A *fact* is a source that a condition may test, such as a status or whether a field is filled.
- A step is *mandatory* if every recording makes it, other than after a failure or for some items
  only. A mandatory step that is made exactly once is a *milestone*.
- A *branch point* stands before an optional step, and decides whether to make it.
- A *repair* is a step that answers an error. A *detour* is a step that the task does not need.
- A recording is *outdated* if the service has changed since it was made.
"""
