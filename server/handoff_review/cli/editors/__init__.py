"""Editors that `handoff setup` connects. Each module exports TITLE, PROGRAMS and INSTALLER."""
