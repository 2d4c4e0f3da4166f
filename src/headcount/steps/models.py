"""Finding the model that a user's REF names."""

from headcount.counting.model_files import DESCRIPTION_FILE, MODEL_FILES, Model
from headcount.data.store import Store, open_store
from headcount.errors import HeadcountError
from headcount.steps.workspace import Workspace


def load_model(ref: str, workspace: Workspace) -> Model:
    if ref.startswith(("models:/", "runs:/")):
        return workspace.registry().download(ref)
    return read_model(open_store(ref))


def read_model(folder: Store) -> Model:
    try:
        return Model.from_files({name: folder.read(name) for name in MODEL_FILES})
    except (FileNotFoundError, NotADirectoryError) as error:
        raise HeadcountError(
            f"no model at {folder.uri()}; give the folder that `headcount run` printed, "
            "or a URI such as models:/headcount@champion"
        ) from error


def write_model(folder: Store, model: Model) -> None:
    for name, data in model.to_files().items():
        folder.write(name, data)


def has_model(folder: Store) -> bool:
    return folder.exists(DESCRIPTION_FILE)
