"""The ways in which a run is shown: on a terminal, and as JUnit, JSON or HTML."""
