"""What the person's own git and `gh` say of a checkout, and what git and jj have done to it."""
