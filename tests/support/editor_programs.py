"""The pinned terminal editors."""

from tests.support.programs import Conda, Program

NEOVIM = Program("nvim", Conda("nvim=0.12.2"))
HELIX = Program("hx", Conda("helix=25.07.1"))
EMACS = Program("emacs", Conda("emacs=30.2"))
