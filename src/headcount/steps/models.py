"""Finding the model that a user's REF names."""

from contextlib import suppress
from pathlib import Path

from headcount.counting.model_files import DESCRIPTION_FILE, QUANTIZED_FILE, WEIGHTS_FILE, Model
from headcount.data.store import LocalStore, Store, open_store
from headcount.errors import HeadcountError
from headcount.steps.workspace import Workspace

STARTER_FOLDER = Path(__file__).parent.with_name("starter")


def load_model(ref: str, workspace: Workspace) -> Model:
    if ref.startswith(("models:/", "runs:/")):
        return workspace.registry().download(ref)
    return read_model(LocalStore(STARTER_FOLDER) if ref == "starter" else open_store(ref))


def read_model(folder: Store) -> Model:
    try:
        files = {name: folder.read(name) for name in (DESCRIPTION_FILE, WEIGHTS_FILE)}
    except (FileNotFoundError, NotADirectoryError) as error:
        raise HeadcountError(
            f"no model at {folder.uri()}; give the folder that `headcount run` printed, "
            "or a URI such as models:/headcount@champion"
        ) from error
    with suppress(FileNotFoundError):
        files[QUANTIZED_FILE] = folder.read(QUANTIZED_FILE)
    return Model.from_files(files)


def write_model(folder: Store, model: Model) -> None:
    for name, data in model.to_files().items():
        folder.write(name, data)


def has_model(folder: Store) -> bool:
    return folder.exists(DESCRIPTION_FILE)
