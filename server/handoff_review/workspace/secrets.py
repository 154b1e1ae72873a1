"""Finding a workspace's secret files, ignored ones too."""

import os
import time
from collections.abc import Collection

from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.repository import TOOL_FOLDERS
from handoff_review.workspace.watch.watcher import walk

_SEARCH_SECONDS = 5


def find_secret_files(root: str) -> list[str]:
    """Level by level, so that in a tree too large to finish, the files nearest the top are found."""
    deadline = time.monotonic() + _SEARCH_SECONDS

    def unwanted(folders: Collection[str]) -> set[str]:
        late = time.monotonic() > deadline
        return {folder for folder in folders if late or folder.split("/")[-2] in TOOL_FOLDERS}

    found = (
        os.path.join(root, path)
        for path in walk(root, [""], unwanted, lambda _: None)
        if is_secret_file(path)
    )
    return sorted({os.path.realpath(path) for path in found if os.path.isfile(path)})
