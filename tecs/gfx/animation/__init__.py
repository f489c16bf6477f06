"""Skeletons, clips and the models that they move. `tecs.gfx` exports the public names."""

from ._attachments import JointAttachment as JointAttachment
from ._binding import SkinBinding as SkinBinding
from ._binding import SkinBindingDropped as SkinBindingDropped
from ._instance import Instance as Instance
from ._instance import Primitive as Primitive
from ._instance import checked_seconds as checked_seconds
from ._model import Light as Light
from ._model import Model as Model
from ._model import Part as Part
from ._model import on_one_joint as on_one_joint
from ._model import rigid_original as rigid_original
from ._node import ModelNode as ModelNode
from ._node_system import NodeSystem as NodeSystem
from ._playback import Playable as Playable
from ._playback import Playback as Playback
from ._plugin import plugin as plugin
from ._pose_batch import PoseBatch as PoseBatch
from ._rig import IDENTITY as IDENTITY
from ._rig import INTERPOLATIONS as INTERPOLATIONS
from ._rig import Animation as Animation
from ._rig import Channel as Channel
from ._rig import Skeleton as Skeleton
from ._rig import Skin as Skin
