"""Turns the player's input into what a `Character` wants."""

import math

import numpy as np

from tecs import Query, Transform3D
from tecs.cameras import yaw_and_pitch
from tecs.input import Input

from ._components import Character, Player


def steer(players: Query, camera: Transform3D, input: Input, dt: float) -> None:
    right, ahead = input.vector("move_left", "move_right", "move_back", "move_forward")
    yaw, pitch = yaw_and_pitch(camera)
    sin, cos = math.sin(yaw), math.cos(yaw)
    way = (right * cos - ahead * sin, ahead * math.sin(pitch), -right * sin - ahead * cos)
    for archetype in players:
        player, character = archetype.get(Player), archetype.get_mut(Character)
        speed = player.sprint_speed if input.down("sprint") else player.speed
        character.walk = np.multiply.outer(speed, way)
        character.jump |= input.down("jump") or input.pressed("jump")
        most = np.asarray(player.turn_speed) * dt
        if (right or ahead) and most.any():
            rotation = archetype.get_mut(Transform3D).rotation
            facing = 2 * np.arctan2(rotation[:, 1], rotation[:, 3])
            off = (math.atan2(way[0], way[2]) - facing + math.pi) % math.tau - math.pi
            half = (facing + np.minimum(np.maximum(off, -most), most)) / 2
            turned = np.zeros_like(rotation)
            turned[:, 1], turned[:, 3] = np.sin(half), np.cos(half)
            np.copyto(rotation, turned, where=most[:, None] > 0)
