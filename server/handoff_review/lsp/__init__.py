"""The front end for editors: a language server."""
