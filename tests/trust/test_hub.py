"""The hub opens no port, calls no service, and keeps its files to their user."""

import socket

import pytest

from tests.support.waiting import PATIENCE
from tests.trust.disk import exposed_in
from tests.trust.hubs import start_hub_with

pytestmark = pytest.mark.slow


def test_it_uses_no_socket_but_local_ones(tour):
    assert set(tour.sockets) == {"AF_UNIX"}


def test_it_answers_no_other_user(world):
    start_hub_with(world, "import os; os.getuid = lambda mine=os.getuid(): mine + 1")
    with socket.socket(socket.AF_UNIX) as caller:
        caller.settimeout(PATIENCE)
        caller.connect(str(world.handoff_home / "run/hub.sock"))
        assert caller.recv(1) == b""  # Its own user's connection would be left open for a header.
    assert (world.handoff_home / "hub.log").read_text() == ""


def test_its_files_are_private_whatever_the_umask(tour):
    assert tour.exposed == set()


def test_so_are_the_folders_that_it_makes_in_their_usual_places(world):
    del world.env["HANDOFF_HOME"]
    try:
        world.run("sh", "-c", "umask 0; handoff config set review.max_rounds 2; handoff journal append Note")
    finally:
        world.handoff("hub", "stop")
    assert (world.home / ".config/handoff-review/config.toml").exists()
    assert exposed_in(world.home / ".config") | exposed_in(world.home / ".local") == set()
