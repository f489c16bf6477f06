"""`voxolith doctor`: a report on this machine, with a self-test of each drawing pass."""

from ._report import report as report
