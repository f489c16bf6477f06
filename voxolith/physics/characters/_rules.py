"""The fixed numbers of the controller, which path finding must agree with."""

TOUCH = 2e-6  # a face this near a plane is on it; more than rounding, even at the world's edge
WAIST = 0.4  # of the height: it swims once this is under the surface
SINK = 0.3  # of the swimming or climbing speed, when it asks for nothing
RAILING = 2.0  # a fence or pane is as hard to step onto as a ledge so many times as high
CROUCH_DROP = 1 / 3  # of the standing height: the deepest step down that it takes while crouching
