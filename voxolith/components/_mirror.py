"""The mark of a world that shows what another process simulates."""


class Mirror:
    """A resource. While a world has it, its block rules, bodies, sensors and agents rest."""
