"""A review as editors show it: the tree, virtual documents and each file's lenses."""

from handoff_review.app.views import DocumentSource, TreeSource

TREES: dict[str, TreeSource] = {}
DOCUMENTS: dict[str, DocumentSource] = {}
