"""Rigid bodies, simulated by Bullet."""
