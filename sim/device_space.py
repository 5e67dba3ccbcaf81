"""gazearm's own interface as a cognitive model's device space, derived from the controller's tables."""

from dataclasses import replace
from pathlib import Path

from gazearm.control.interaction.phases import BUTTONS, CONFIRMING, FINISHING, Phase
from gazearm.errors import InputError
from gazearm.planning.cognitive.model import CognitiveModel, Effect, Space
from gazearm.planning.cognitive.model_file import load_cognitive_model

MODES = ("steer", "step", "point")

# What a person can do with their eyes besides press a button.
LOOK_AT_TARGET = "look at the target"
USE_ARROWS = "use the arrows"
WAIT = "wait"

# Where driving to the target leads, and the state on the way there in point mode.
ARRIVING = {Phase.FREE: Phase.AT_OBJECT, Phase.CARRYING: Phase.AT_SPOT}
ASKING = {Phase.FREE: "asked to confirm the move", Phase.CARRYING: "asked to confirm the carry"}


def device_space(mode: str) -> Space:
    def leads(state: str) -> Effect:
        return Effect({str(state): 1.0})

    space: dict[str, dict[str, Effect]] = {str(phase): {} for phase in Phase}
    for phase, arrived in ARRIVING.items():
        if mode == "point":
            space[phase][LOOK_AT_TARGET] = leads(ASKING[phase])
            space[ASKING[phase]] = {"confirm": leads(arrived), WAIT: leads(phase)}
        else:
            space[phase][LOOK_AT_TARGET] = replace(leads(phase), error="nothing moves")
            space[phase][USE_ARROWS] = leads(arrived)
    for phase, buttons in BUTTONS.items():
        for name, (_, after) in buttons.items():
            # A pick or a place that is stopped leaves the arm over its target.
            space[phase][name] = leads(ARRIVING[after] if phase in FINISHING else after)
    for phase, finished in FINISHING.items():
        space[phase][WAIT] = leads(finished)
    for phase, button in CONFIRMING.items():
        space[phase][WAIT] = leads(next(before for before, buttons in BUTTONS.items() if button in buttons))
    return space


def load_model(name_or_path: str | Path) -> CognitiveModel:
    """A cognitive model, whose `device` may be the name of one of the controller's modes."""
    return load_cognitive_model(name_or_path, {mode: device_space(mode) for mode in MODES})


def in_mode(model: CognitiveModel, mode: str) -> CognitiveModel:
    """The same person before another mode, without the instructions that make no sense there."""
    if model.device_name is None:
        raise InputError(f"The model '{model.name}' is not of gazearm's interface. Use one with device = \"steer\".")
    device = device_space(mode)
    if model.start not in device or model.goal not in device:
        raise InputError(f"The start or goal of the model '{model.name}' does not exist in {mode} mode. Change it.")
    instructions = tuple(told for told in model.instructions if told.action in device.get(told.state, ()))
    counterparts = {real: believed for real, believed in model.counterparts.items() if real in device}
    return replace(model, device=device, device_name=mode, instructions=instructions, counterparts=counterparts)


def load_participant_model(name_or_path: str | Path) -> CognitiveModel:
    """A model that a simulated person can carry through any trial."""
    model = load_model(name_or_path)
    for mode in MODES:
        in_mode(model, mode)
    for end in (*ARRIVING.values(), Phase.PLACING):
        if end not in model.counterparts:
            raise InputError(f"{name_or_path}: a trial can end in '{end}', so add that state to [correspondence].")
    if not model.learning.new_states:
        raise InputError(f"{name_or_path}: a simulated person may meet any state, so set new_states = true.")
    return model
