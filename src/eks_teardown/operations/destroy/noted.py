"""What is noted of the state before the first attempt, as a failed destroy removes clues."""

from eks_teardown.config import Config
from eks_teardown.store.folder import FolderBlobs, state_folder
from eks_teardown.terraform.reading import as_state, read_state
from eks_teardown.terraform.state import State
from eks_teardown.values.names import Place


def note_state(body: bytes, config: Config) -> State:
    state = State(read_state(body, config.tags) if body.strip() else [], config.tags)
    _ = state.clusters  # a damaged one should fail here, and not wherever it is first used
    return state


def save_state(state: State, cluster: str, place: Place) -> str:
    """Return the path of a copy of its ids, as a destroy in the wrong region empties the real state."""
    if not state.instances:  # an emptied one must not replace what an earlier destroy noted
        return ""
    folder, key = state_folder(place), f"states/{cluster}.json"
    FolderBlobs(folder).put(key, as_state(state.instances))
    return str(folder / key)
