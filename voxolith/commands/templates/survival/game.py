"""A survival game for one or several: dig, craft and build by day, as ghouls hunt at night."""

from pathlib import Path

from creatures import Arrow, Creatures, Health
from items import Inventory
from land import Clock, add_land, add_sky, run_clock
from players import Hand, Players
from view import View

import voxolith as vx
from tecs import Transform3D
from tecs.ui import Button, Label, Panel, Settings, TextField
from voxolith import net

NAME = "{{name}}"
ADDRESS, PORT = "0.0.0.0", 24800  # where a host listens: here, for all who can reach it
ACTIONS = {
    "dig": ("mouse1", "pad_rtrigger"),
    "use": ("mouse3", "pad_ltrigger"),
    "inventory": ("raw-e", "pad_y"),
    "next": ("wheel_down", "pad_rshoulder"),
    "previous": ("wheel_up", "pad_lshoulder"),
    "pause": ("escape", "pad_start"),
}


class Game:
    def __init__(self, app: vx.App, horizon: int | None) -> None:
        self.app, self.folder = app, vx.user_folder(NAME)
        self.land = add_land(app, horizon)
        add_sky(app)
        app.ui.theme = app.ui.theme.replace(backdrop="#00000030")
        for action, controls in ACTIONS.items():
            app.input.bind(action, *controls)
        actions = ["jump", "sprint", "dig", "use", "inventory"]
        self.settings = Settings(app, self.folder / "settings.json", actions=actions)
        self.name = TextField(self.settings.data.get("name", "Player"), name="name", max_length=24)
        self.address = TextField(placeholder="A friend's address", name="address")
        self.password = TextField(placeholder="Password, if any", password=True, name="password")
        self.news = Label("")
        app.world.observe(net.Connected, self.begin)
        app.world.observe(net.Disconnected, self.end)

    def show_main_menu(self) -> None:
        top = self.land.height(0, 0) + 60
        self.app.world.set(
            self.app.camera, Transform3D.looking_at((0, top, 0), (100, top - 8, 100))
        )
        menu = Panel(
            Label(NAME, size=36, bold=True, align="center"),
            Button("Play", self.play, primary=True),
            *(self.name, self.password, Button("Host for friends", self.host)),
            *(self.address, Button("Join", self.join)),
            *(Button("Settings", self.settings.show), Button("Quit", self.app.quit), self.news),
            width=300,
        )
        self.menu = self.app.ui.show(menu, anchor="left", offset=(60, 0), modal=True, close_on=[])

    def serve(self) -> net.Server:
        """Run the rules here. A game for one is a server too, which nobody else can reach."""
        app, server = self.app, net.server_of(self.app)
        if server.on_join is None:
            if net.role(app) != "dedicated":  # which has a save of its own
                if (save := self.folder / "world.vxw").exists():
                    app.load(save, remap=True)
                app.autosave(save)
            server.replicate(Arrow, Clock, Hand, Health, Inventory)
            self.creatures = Creatures(app, server, home=(0.5, self.land.height(0, 0), 0.5))
            Players(app, server, self.creatures)
            run_clock(app)
        return server

    def play(self) -> None:
        net.leave(self.app)  # if it was trying to join
        self.serve()
        net.client_of(self.app, name=self.name.value)

    def host(self) -> None:
        try:
            net.host(self.app, port=PORT, bind=ADDRESS, **self.credentials())
        except OSError as error:
            self.news.text = str(error)
        else:
            self.play()

    def join(self) -> None:
        address = self.address.value if ":" in self.address.value else (self.address.value, PORT)
        self.news.text = "Joining..."
        try:
            net.join(self.app, address, name=self.name.value, **self.credentials())
        except (ValueError, RuntimeError) as error:
            self.news.text = str(error)

    def credentials(self) -> dict[str, object]:
        self.settings.data["name"] = self.name.value
        return {"password": self.password.value or None, "identity": self.folder / "identity"}

    def begin(self, event: net.Connected) -> None:
        self.menu.close()
        self.view = View(self.app, event.client)
        self.app.world.add_system(self.pause)

    def end(self, event: net.Disconnected) -> None:
        self.news.text = event.reason
        if not self.menu.is_open:
            self.app.ui.show(
                Panel(Label(event.reason), Button("Quit", self.app.quit)), modal=True, close_on=[]
            )

    def pause(self, dt: float) -> None:
        if self.app.input.pressed("pause"):
            resume = Button("Resume", lambda: screen.close(), primary=True)
            buttons = resume, Button("Settings", self.settings.show), Button("Quit", self.app.quit)
            panel = Panel(Label("Paused", size=24, bold=True), *buttons, width=260)
            is_alone = net.role(self.app) == "alone"
            screen = self.app.ui.show(
                panel, modal=True, pause=is_alone, close_on=["pause", "pad_b"]
            )


def build(app: vx.App, horizon: int | None = 4096) -> Game:
    """Set the game up for a window, a test or `voxolith serve`."""
    game = Game(app, horizon)
    if net.role(app) == "dedicated":
        game.serve()
    else:
        game.show_main_menu()
    return game


if __name__ == "__main__":
    with vx.App(title=NAME, assets=Path(__file__).parent) as app:
        build(app)
        app.warm_up()
        app.run()
