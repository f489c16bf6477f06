"""What players carry, and what they can make of it. An item is a block's name, or one below."""

from dataclasses import field

from tecs import component

SLOTS, HOTBAR, STACK = 27, 9, 64
PICKAXES = {"stone_pickaxe": 1, "iron_pickaxe": 2}
FOOD = {"berries": 2, "meat": 6}  # the health that each gives
# What each makes how many of, and from what.
RECIPES = {
    "planks": (4, {"log": 1}),
    "stick": (4, {"planks": 2}),
    "torch": (4, {"stick": 1, "coal": 1}),
    "stairs": (4, {"planks": 6}),
    "door": (1, {"planks": 6}),
    "chest": (1, {"planks": 8}),
    "stone_pickaxe": (1, {"stick": 2, "cobbles": 3}),
    "iron_pickaxe": (1, {"stick": 2, "iron": 3}),
    "bow": (1, {"stick": 3, "tall_grass": 3}),
    "arrow": (4, {"stick": 1, "cobbles": 1}),
}


@component(name="game.Inventory")
class Inventory:
    """A player's or a chest's. Change it through `world.get_mut`, so that the change is sent."""

    names: list[str] = field(default_factory=lambda: [""] * SLOTS)
    counts: list[int] = field(default_factory=lambda: [0] * SLOTS)

    def total(self, name: str) -> int:
        return sum(n for held, n in zip(self.names, self.counts, strict=True) if held == name)

    def put(self, slot: int, name: str, count: int) -> int:
        """Put as many as fit into one slot, and return how many did."""
        fitting = min(count, STACK - self.counts[slot]) if self.names[slot] in ("", name) else 0
        if fitting:
            self.names[slot] = name
            self.counts[slot] += fitting
        return fitting

    def take(self, slot: int, count: int) -> int:
        """Take up to so many from one slot, and return how many that was."""
        taken = min(count, self.counts[slot])
        self.counts[slot] -= taken
        if not self.counts[slot]:
            self.names[slot] = ""
        return taken

    def room_for(self, name: str) -> int:
        slots = [slot for slot in range(SLOTS) if self.names[slot] in ("", name)]
        return sum(STACK - self.counts[slot] for slot in slots)

    def add(self, name: str, count: int = 1) -> None:
        """Fill the stacks that are begun, and then empty slots. What does not fit is lost."""
        for slot in sorted(range(SLOTS), key=lambda slot: self.names[slot] != name):
            count -= self.put(slot, name, count)

    def remove(self, name: str, count: int = 1) -> None:
        for slot in range(SLOTS):
            if self.names[slot] == name:
                count -= self.take(slot, count)

    def can_craft(self, name: str) -> bool:
        count, parts = RECIPES[name]
        has_parts = all(self.total(part) >= needed for part, needed in parts.items())
        return has_parts and self.room_for(name) >= count

    def craft(self, name: str) -> None:
        if name in RECIPES and self.can_craft(name):
            count, parts = RECIPES[name]
            for part, needed in parts.items():
                self.remove(part, needed)
            self.add(name, count)


def move(source: Inventory, start: int, target: Inventory, end: int, count: int) -> None:
    """Move items from one slot to another. Stacks of different things change places."""
    if target.names[end] in ("", source.names[start]):
        name = source.names[start]
        taken = source.take(start, count)
        source.put(start, name, taken - target.put(end, name, taken))
    else:
        source.names[start], target.names[end] = target.names[end], source.names[start]
        source.counts[start], target.counts[end] = target.counts[end], source.counts[start]
