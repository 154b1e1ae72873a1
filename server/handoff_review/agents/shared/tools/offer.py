"""The tools' names and schemas. Each reviewer's start waits for this module, so it imports nothing."""

SERVER = "lab"
# Agents' own limits on a call are set to this. The lab's limit and the round's come first.
CALL_SECONDS = 86_400

_TEXT = {"type": "string"}
# Without these, agents ask for approval. `run` writes only to copies that are thrown away.
_HARMLESS = {"readOnlyHint": True, "openWorldHint": False}

RUN = {
    "name": "run",
    "description": (
        "Run a shell command at the project's root, in a writable copy, and get its exit code and output. The"
        " copy has ignored files such as a virtual environment, but no network and no git history. What you"
        " write there lasts until your turn ends. Use it for tests, builds and your own experiments."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {
            "command": _TEXT,
            # A list, since some models' APIs refuse an object with free keys. An object is accepted too.
            "files": {
                "type": "array",
                "description": "Files to add for this command, such as a new test.",
                "items": {
                    "type": "object",
                    "properties": {"path": {**_TEXT, "description": "From the root."}, "text": _TEXT},
                    "required": ["path", "text"],
                },
            },
            "on": {
                **_TEXT,
                "enum": ["after", "before", "both"],
                "description": "after: with the change under review (the default). before: without it.",
            },
        },
        "required": ["command"],
    },
    "annotations": _HARMLESS,
}

READ = {
    "name": "read",
    "description": "Read a file of the project or of your temp folder, with line numbers, or list a folder.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "path": {**_TEXT, "description": "Absolute, or from the project's root."},
            "line": {"type": "integer", "description": "The first line to show. The default is 1."},
            "lines": {"type": "integer", "description": "How many. The default is as many as fit."},
        },
        "required": ["path"],
    },
    "annotations": _HARMLESS,
}

SEARCH = {
    "name": "search",
    "description": (
        "Search the project's files for a regular expression, or with no pattern list their names."
        " Dependencies, caches and ignored folders are skipped unless `path` is in them."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {
            "pattern": {**_TEXT, "description": "RE2 syntax. Start with (?i) to ignore case."},
            "path": {**_TEXT, "description": "A file or folder. The default is the whole project."},
            "glob": {**_TEXT, "description": "Only files whose name or path matches, such as *.py."},
        },
    },
    "annotations": _HARMLESS,
}


class ToolError(Exception):
    """The call can't be served. Its text is for the model."""
