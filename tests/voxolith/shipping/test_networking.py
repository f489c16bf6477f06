"""Networking is bundled whole for a game that imports it, and not at all for any other."""

import pytest

from voxolith.shipping import _hooks


def test_only_its_own_hook_names_it():
    assert not [
        it for it in _hooks.modules_of("tecs") + _hooks.modules_of("voxolith") if ".net" in it
    ]
    assert {"tecs.net", "tecs.net.quic"} < set(_hooks.net_modules_of("tecs"))


@pytest.mark.parametrize("imported", ["voxolith.net", "voxolith.net.host", "tecs.net."])
def test_it_and_openssl_are_left_out_unless_it_is_imported(imported):
    pytest.importorskip("PyInstaller")
    from voxolith.shipping._freeze import _left_out

    both = {"tecs.net", "voxolith.net", "ssl"}
    assert both < set(_left_out(["voxolith.", "tecs.Transform3D"]))
    assert both.isdisjoint(_left_out(["voxolith.", imported]))
