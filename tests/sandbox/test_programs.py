"""A workspace supplies no code to a program that has the person's login."""

import pytest

from handoff_review.sandbox.programs import without_programs_of


@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("PYTHONPATH", "/w/src::src:/opt/my lib:/w2", "/opt/my lib:/w2"),
        ("BASH_ENV", "/opt/../w/env.sh", None),
        ("LD_PRELOAD", "/opt/a.so /w/b.so", "/opt/a.so"),
        ("NODE_OPTIONS", "--require /w/.pnp.cjs --use-openssl-ca -r ts-node/register", "--use-openssl-ca"),
        ("NODE_OPTIONS", '--import=file:///%77/a.mjs "--require" "/w/a -b.js" --loader ./a.mjs', None),
        ("NODE_OPTIONS", '-r "/opt/my proxy.js" --stack-size=900', '-r "/opt/my proxy.js" --stack-size=900'),
        ("RUBYOPT", "-W0 -I/w/lib -rbundler/setup", "-W0"),
        ("EDITOR_THEME", "", ""),
    ],
)
def test_only_what_could_load_its_code_is_taken_out(name, given, kept):
    assert without_programs_of(["/w"], {name: given}).get(name) == kept
