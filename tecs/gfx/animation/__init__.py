"""Skeletons, clips and the models that they move. `tecs.gfx` exports the public names."""
