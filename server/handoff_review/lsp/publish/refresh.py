"""Keeping the documents that an editor shows up to date, whether they are virtual or copies in files."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from handoff_review.lsp import trees
from handoff_review.lsp.documents.temp_files import RenderedDocument
from handoff_review.lsp.editor import Editor
from handoff_review.refusal import Refusal
from handoff_review.views.editor import addresses
from handoff_review.views.elements import Address


def _depends_on(address: Address, views: set[str]) -> bool:
    if address == trees.OVERVIEW:
        return bool(views)
    if addresses.fix_shown_in(address):
        return "threads" in views
    view = "reviews" if address[0] == "sessions" else address[0]
    return view in views and not addresses.is_final(address)


async def _render(editor: Editor, address: Address) -> RenderedDocument:
    if address == trees.OVERVIEW:
        return await trees.overview(editor)
    return RenderedDocument(address, await editor.text_of(address))


async def virtual_text(editor: Editor, address: Address) -> str:
    rendered = await _render(editor, address)
    if address == trees.OVERVIEW:
        editor.overview = rendered
    return rendered.text


async def refresh_virtual(editor: Editor, views: set[str]) -> None:
    known = editor.virtual_documents
    for address in [each for each in known if _depends_on(each, views)]:
        await asyncio.sleep(0)  # A multi-file diff has thousands.
        with suppress(Refusal, KeyError):  # deleted, or closed meanwhile
            latest = hash(await virtual_text(editor, address))
            uri, digest = known[address]
            if latest != digest:
                known[address] = uri, latest
                params = types.TextDocumentContentRefreshParams(uri)
                editor.client.server.workspace_text_document_content_refresh(params)


async def refresh_copies(editor: Editor, views: set[str]) -> list[str]:
    """Returns the files that it rewrote."""
    temp_files, written = editor.temp_files, []
    for address in {each.address for each in temp_files.copies.values() if _depends_on(each.address, views)}:
        with suppress(Refusal):
            latest = await _render(editor, address)
            for file, old in list(temp_files.copies.items()):
                if old.address == address and old.text != latest.text:
                    temp_files.rewrite(file, latest)
                    written.append(file)
    return written
