"""The editor without its panels: what actions and panels work on."""

import re

from ..app import App
from ._asset_browser import Assets
from ._context import Context
from ._files import Files
from ._overlays import Overlays
from ._viewport import Viewport
from .session import Session


class Workbench(Context):
    def __init__(self, app: App, session: Session) -> None:
        super().__init__(app, session)
        self.overlays = Overlays(self)
        self.viewport = Viewport(self, self.overlays)
        self.assets = Assets(self, self.viewport)
        self.files = Files(self, self.viewport, self.overlays, self.assets)

    def brief(self, text: str) -> str:
        """Return a message with its paths as short as the folders in use allow."""
        scene = [self.session.path.parent] if self.session.path else []
        for folder in (*scene, self.files.folder, self.assets.folder):
            if folder.parent != folder:
                text = re.sub(rf"(?<![^\s'\"(]){re.escape(str(folder))}[/\\]", "", text)
        return text
