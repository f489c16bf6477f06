"""What each `voxolith` command does. `voxolith.cli` reads the arguments, and calls one by name.

Each imports what it needs when it runs, so that none pays for another.
"""

from ._files import convert as convert
from ._files import info as info
from ._new_project import create as create
from ._new_project import new as new
from ._pictures import render as render
from ._pictures import view as view
from ._serve import serve as serve
from ._shipping import build as build
from ._shipping import doctor as doctor
