"""The pinned terminal editors, and the checkers of the Neovim plugin."""

from tests.support.programs import Conda, Program

NEOVIM = Program("nvim", Conda("nvim=0.12.2"))
HELIX = Program("hx", Conda("helix=25.07.1"))
EMACS = Program("emacs", Conda("emacs=30.2"))
SELENE = Program("selene", Conda("selene=0.29.0"))
STYLUA = Program("stylua", Conda("stylua=2.5.2"))
