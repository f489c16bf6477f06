"""The scene viewer and editor behind ``voxolith view``."""
