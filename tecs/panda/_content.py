"""Readies ordinary Panda3D content for `scene_node.glsl`."""

from typing import Any

from panda3d import core as p3d

from ._driver import VERTEX_UNIFORMS, read_limit
from ._programs import SHADERS, Program
from ._stage import Stage

_JOINT_TABLES = (64, 120, 240)
_OTHER_UNIFORMS = 256  # components that the vertex shader may need besides its table
_STAGE = p3d.TextureStage
_COLOR_STAGES = (
    _STAGE.M_modulate,
    _STAGE.M_modulate_glow,
    _STAGE.M_modulate_gloss,
    _STAGE.M_emission,
)
_AS_SRGB = {
    **dict.fromkeys((p3d.Texture.F_rgb, p3d.Texture.F_rgb8), p3d.Texture.F_srgb),
    **dict.fromkeys((p3d.Texture.F_rgba, p3d.Texture.F_rgba8), p3d.Texture.F_srgb_alpha),
}


def _describe_geoms(content: Any) -> bool:
    """Give each geom what a core-profile shader cannot read from its state. True if any glows."""
    glows = False
    for path in content.find_all_matches("**/+GeomNode"):
        node, net = path.node(), path.get_net_state()
        for i in range(node.get_num_geoms()):
            own = node.get_geom_state(i)
            state, cutoff, bumpy = net.compose(own), 0.0, False
            mode = state.get_attrib_def(p3d.TransparencyAttrib.get_class_slot()).mode
            if test := state.get_attrib(p3d.AlphaTestAttrib):
                cutoff = test.reference_alpha
            elif mode == p3d.TransparencyAttrib.M_binary:
                cutoff = 0.5
            textures = state.get_attrib(p3d.TextureAttrib)
            for stage in textures.get_on_stages() if textures else ():
                texture = textures.get_on_texture(stage)
                bumpy |= stage.mode in (_STAGE.M_normal, _STAGE.M_normal_height)
                if stage.mode in _COLOR_STAGES and texture.format in _AS_SRGB:
                    texture.format = _AS_SRGB[texture.format]
            material = state.get_attrib(p3d.MaterialAttrib)
            glows |= bool(
                material and material.material and any(material.material.get_emission().xyz)
            )
            blended = mode not in (p3d.TransparencyAttrib.M_none, p3d.TransparencyAttrib.M_binary)
            facts = (
                cutoff,
                blended,
                node.get_geom(i).get_vertex_data().has_column("normal"),
                bumpy,
            )
            inputs = own.get_attrib(p3d.ShaderAttrib) or p3d.ShaderAttrib.make()
            node.set_geom_state(
                i, own.set_attrib(inputs.set_shader_input("u_geom", p3d.LVecBase4f(*facts)))
            )
    return glows


def _joint_table(content: Any) -> int | bool:
    """Return the size of table that Panda3D's hardware skinning needs, or False to do without."""
    most = 0
    for path in content.find_all_matches("**/+GeomNode"):
        for geom in path.node().get_geoms():
            if table := geom.get_vertex_data().get_transform_blend_table():
                most = max(most, table.get_num_transforms())
    size = next((size for size in _JOINT_TABLES if 0 < most <= size), False)
    needed = 16 * size + _OTHER_UNIFORMS
    if needed > VERTEX_UNIFORMS.needed and needed > read_limit(VERTEX_UNIFORMS):
        return False
    return size


def prepare_content(stage: Stage, holder: Any) -> bool:
    """Give all under `holder` the engine's shader, and say whether any of it glows."""
    joints, inputs = _joint_table(holder), holder.get_attrib(p3d.ShaderAttrib)
    holder.set_attrib(inputs.set_flag(p3d.ShaderAttrib.F_hardware_skinning, bool(joints)))
    stage.assign_program(holder, Program.of(SHADERS / "scene_node.glsl", JOINTS=joints))
    return _describe_geoms(holder)
