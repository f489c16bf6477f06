"""Which generators this process has made, so that a game warms up no kernels but its own."""

IN_USE: set[type] = set()
