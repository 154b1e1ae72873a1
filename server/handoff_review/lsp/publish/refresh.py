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


def _follows(address: Address, views: set[str]) -> bool:
    if address == trees.OVERVIEW:
        return bool(views)
    return ("reviews" if address[0] == "sessions" else address[0]) in views and not addresses.is_final(
        address
    )


async def _page(editor: Editor, address: Address) -> RenderedDocument:
    if address == trees.OVERVIEW:
        return await trees.overview(editor)
    return RenderedDocument(address, await editor.text_of(address))


async def virtual_text(editor: Editor, address: Address) -> str:
    page = await _page(editor, address)
    if address == trees.OVERVIEW:
        editor.overview = page
    return page.text


async def refresh_virtual(editor: Editor, views: set[str]) -> None:
    served = editor.served
    for address in [each for each in served if _follows(each, views)]:
        await asyncio.sleep(0)  # A multi-file diff has thousands.
        with suppress(Refusal, KeyError):  # gone, or closed meanwhile
            now = hash(await virtual_text(editor, address))
            uri, digest = served[address]
            if now != digest:
                served[address] = uri, now
                params = types.TextDocumentContentRefreshParams(uri)
                editor.client.server.workspace_text_document_content_refresh(params)


async def refresh_copies(editor: Editor, views: set[str]) -> list[str]:
    """Returns the files that it wrote again."""
    shelf, written = editor.temp_files, []
    for address in {each.address for each in shelf.copies.values() if _follows(each.address, views)}:
        with suppress(Refusal):
            now = await _page(editor, address)
            for file, old in list(shelf.copies.items()):
                if old.address == address and old.text != now.text:
                    shelf.rewrite(file, now)
                    written.append(file)
    return written
