"""Pigs by day and ghouls in the dark, health, and arrows. These rules run on the server."""

import numpy as np
from items import Inventory
from land import is_night
from messages import Effect

import voxolith as vx
from tecs import TTL, EntityRef, Interpolated, Phase, Time, Transform3D, Vec3, component
from tecs.gfx import HealthBar, ModelNode, models
from voxolith import generators, net

MOST_GHOULS, MOST_PIGS = 12, 8  # for each player
NEAREST, FURTHEST = 20, 56  # cells from a player, between which creatures appear
MODEL_SCALE = (0.22, 0.22, 0.22)


@component(name="game.Health")
class Health:
    points: float = 20


@component(name="game.Ghoul")
class Ghoul:
    pass


@component(name="game.Pig")
class Pig:
    pass


@component(name="game.Arrow")
class Arrow:
    velocity: Vec3 = (0, 0, 0)
    archer: EntityRef = 0


class Creatures:
    def __init__(self, app: vx.App, server: net.Server, home: tuple[float, float, float]) -> None:
        self.app, self.world, self.server, self.home = app, app.world, server, home
        self.ghouls = app.world.new_query(Ghoul)
        self.pigs = app.world.new_query(Pig)
        self.arrows = app.world.new_query(Arrow)
        self.rng = np.random.default_rng(app.world.resources[Time].tick)
        self.ghoul_model = models.load(app.assets / "art/ghoul.glb")
        self.pig_model = vx.VoxelInstance(generators.animal(species="pig"))
        self.arrow_model = vx.VoxelInstance(vx.entity_from_vox(app.assets / "art/arrow.vox"))
        app.world.add_system(self.think, phase=Phase.FIXED_UPDATE)
        app.world.add_system(self.fly_arrows, phase=Phase.FIXED_UPDATE, run_if=self.arrows.count)

    def spawn_ghouls(self, places: np.ndarray) -> np.ndarray:
        looks = ModelNode(self.ghoul_model, "Walk", speed=2), Transform3D(places, scale=MODEL_SCALE)
        life = Health(10), HealthBar(10, 10, offset=(0, 2.1, 0), hides_when_full=True)
        mind = vx.NavAgent(speed=3.2, stop_distance=1.2)
        return self.world.batch_spawn(len(places), Ghoul, mind, *looks, *life, net.Replicated)

    def spawn_pigs(self, places: np.ndarray) -> np.ndarray:
        looks = self.pig_model, vx.VoxelAnimation("Walk"), Transform3D(places, scale=(0.07,) * 3)
        body = vx.Character(width=0.9, height=0.9), vx.NavAgent(speed=1.2), Health(6)
        return self.world.batch_spawn(len(places), Pig, *looks, *body, net.Replicated)

    def shoot(self, archer: int, eye: np.ndarray, direction: np.ndarray) -> None:
        at = Transform3D(eye + direction * 0.6, scale=(0.05, 0.05, 0.05))
        flight = Arrow(direction * 40, archer), TTL(5), Interpolated
        self.world.spawn(at, *flight, self.arrow_model, net.Replicated)
        self.server.send(Effect("bow", tuple(eye)))

    def hurt(self, victim: int, points: float, attacker: int) -> None:
        world = self.world
        if (health := world.get_mut(victim, Health)) is None or health.points <= 0:
            return
        health.points -= points
        left, place = health.points, world.get(victim, Transform3D).position
        self.server.send(Effect("hurt", tuple(place)))
        if bar := world.get_mut(victim, HealthBar):
            bar.value = max(left, 0)
        if blow := world.get(attacker, Transform3D):
            away = (place - blow.position) * (1, 0, 1)
            thrown = away / (np.abs(away).max() + 0.1) * 7 + (0, 5, 0)
            world.get_mut(victim, vx.Character).velocity = thrown
        if left <= 0 and world.has(victim, vx.Player):
            world.set(victim, Health(), Transform3D(self.home), vx.Character())
        elif left <= 0:
            if world.has(victim, Pig) and world.has(attacker, Inventory):
                world.get_mut(attacker, Inventory).add("meat", 2)
            world.despawn(victim)

    def fly_arrows(self, dt: float) -> None:
        for rows in self.arrows:
            arrow, at = rows.get_mut(Arrow), rows.get_mut(Transform3D)
            arrow.velocity[:, 1] -= 12 * dt
            steps = arrow.velocity * dt
            reach = np.linalg.norm(steps, axis=1)
            hits = self.app.physics.raycast_many(at.position, steps, reach, owners=arrow.archer)
            at.position += steps
            at.look_at(at.position + steps, model=True)
            for row in np.flatnonzero(hits.entity):
                self.hurt(int(hits.entity[row]), 6, int(arrow.archer[row]))
                self.world.despawn(rows.entities[row])

    def think(self, dt: float) -> None:
        """Each job is done once a second, and each in a step of its own."""
        step = self.world.resources[Time].tick % 60
        job = {0: self.hunt, 15: self.wander, 30: self.appear, 45: self.vanish}.get(step)
        if job and (players := [peer.entity for peer in self.server.peers if peer.entity]):
            job(np.array(players), self.world.gather(players, Transform3D).position)

    def hunt(self, players: np.ndarray, places: np.ndarray) -> None:
        blows = []
        for rows in self.ghouls:
            agent = rows.get_mut(vx.NavAgent)
            apart = distances(rows.get(Transform3D).position, places)
            striking = agent.arrived & ~agent.queued & (apart.min(axis=1) < 2)
            blows += zip(agent.target[striking], rows.entities[striking], strict=True)
            agent.target = players[apart.argmin(axis=1)]
        for victim, ghoul in blows:
            self.hurt(int(victim), 2, int(ghoul))

    def wander(self, players: np.ndarray, places: np.ndarray) -> None:
        for rows in self.pigs:
            agent = rows.get_mut(vx.NavAgent)
            idle = agent.arrived | agent.unreachable | agent.stuck | ~np.isfinite(agent.goal[:, 0])
            strolls = self.rng.uniform(-8, 8, (idle.sum(), 3)) * (1, 0, 1)
            agent.goal[idle] = rows.get(Transform3D).position[idle] + strolls

    def appear(self, players: np.ndarray, places: np.ndarray) -> None:
        """Try one column near a player, at any floor in it: on the hills or in a cave."""
        angle, reach = self.rng.uniform(0, 2 * np.pi), self.rng.uniform(NEAREST, FURTHEST)
        offset = (reach * np.cos(angle), -16, reach * np.sin(angle))
        low = np.floor(self.rng.choice(places) + offset).astype(int)
        column = self.app.voxels.read(vx.Box(low, low + (1, 32, 1))).ravel()
        is_ground = np.isin(column, [self.app.blocks[name] for name in ("grass", "stone", "sand")])
        floors = np.flatnonzero(is_ground[:-2] & (column[1:-1] == 0) & (column[2:] == 0))
        if not len(floors):
            return
        cell = low + (0, self.rng.choice(floors) + 1, 0)
        sky, *lamps = self.app.voxels.light_at(*cell)
        is_dark = max(lamps) < 5 and (sky < 5 or is_night(self.app))
        if is_dark and self.ghouls.count() < MOST_GHOULS * len(players):
            self.spawn_ghouls(cell[None] + (0.5, 0, 0.5))
        elif sky == 15 and not is_dark and self.pigs.count() < MOST_PIGS * len(players):
            self.spawn_pigs(cell[None] + (0.5, 0, 0.5))

    def vanish(self, players: np.ndarray, places: np.ndarray) -> None:
        """Those who are left behind go, and the sun burns some of the ghouls."""
        for query in (self.ghouls, self.pigs):
            apart = distances(self.world.gather(query, Transform3D).position, places)
            self.world.batch_despawn(query.entities()[apart.min(axis=1) > FURTHEST + 24])
        if not is_night(self.app):
            for ghoul in self.rng.permutation(self.ghouls.entities())[:4].tolist():
                head = np.floor(self.world.get(ghoul, Transform3D).position + (0, 1, 0)).astype(int)
                if self.app.voxels.light_at(*head)[0] == 15:
                    self.hurt(ghoul, 5, attacker=0)


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.linalg.norm(these[:, None] - those[None], axis=2)
