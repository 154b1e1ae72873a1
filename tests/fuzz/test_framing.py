"""What passes between programs: the relay's frames, an editor's messages, and addresses."""

import asyncio
import os
from contextlib import suppress

import pytest
from hypothesis import strategies as st

from handoff_review import wire
from handoff_review.connection import read_frame
from handoff_review.lsp.rpc import framing, uris
from tests.fuzz.inputs import fuzz, text_of

pytestmark = pytest.mark.slow

# Any argument, variable or file name that the system can hand us.
NAME = st.binary(min_size=1, max_size=12).map(lambda name: os.fsdecode(name.replace(b"\0", b"=")))
SEGMENT = NAME.map(lambda name: name.replace("/", "%2F"))


def read_all(read, data, ending):
    async def drain():
        stream, found = asyncio.StreamReader(), []
        stream.feed_data(data)
        stream.feed_eof()
        with suppress(EOFError, *ending):
            while True:
                found.append(await read(stream))
        return found

    return asyncio.run(drain())


@fuzz(st.lists(st.tuples(st.binary(min_size=1, max_size=1), st.binary())), st.binary())
def test_frames_arrive_whole_whatever_follows_them(frames, noise):
    data = b"".join(wire.frame(*frame) for frame in frames) + noise
    assert read_all(read_frame, data, [ValueError])[: len(frames)] == frames


@fuzz(st.lists(NAME | st.just(""), min_size=1), st.dictionaries(st.text("AB_", min_size=1), NAME))
def test_a_header_keeps_any_arguments_and_environment(arguments, env):
    fields = [("arg", word) for word in arguments] + [("env", "=".join(pair)) for pair in env.items()]
    unpacked = wire.unpack(wire.pack(fields))
    assert (unpacked["arg"], wire.environment(unpacked)) == (arguments, env)


@fuzz(
    st.lists(st.binary()), text_of("Content-Length: ", "Content-Type: a", "\r\n", "\n", "2", "-1", "9" * 18)
)
def test_an_editors_messages_arrive_whole_whatever_follows_them(bodies, noise):
    data = b"".join(map(framing.frame, bodies)) + noise.encode(errors="replace")
    assert read_all(framing.read_message, data, [framing.BadFraming])[: len(bodies)] == bodies


@fuzz(st.lists(SEGMENT, min_size=1, max_size=4).map(tuple))
def test_a_file_and_an_address_come_back_from_their_uris(segments):
    path = "/" + "/".join(segments)
    assert uris.path_of(uris.file_uri(path)) == path
    assert uris.document_of(uris.virtual_uri(segments)) == segments


@fuzz(text_of("file:", "handoff:", "/", "//", "%", "%00", "%ff", "..", "[", "?", "#"))
def test_any_uri_is_an_absolute_path_an_address_or_nothing(uri):
    document = uris.document_of(uri)
    assert not isinstance(document, str) or os.path.isabs(document)
