"""A review as editors show it: the tree, virtual documents and each file's lenses."""

from handoff_review.app.reviews.editor import documents, tree
from handoff_review.app.views import DocumentSource, TreeSource

TREES: dict[str, TreeSource] = {"reviews": tree.nodes}
DOCUMENTS: dict[str, DocumentSource] = {"reviews": documents.text_at, "sessions": documents.text_at}
