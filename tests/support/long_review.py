"""A review of real size: twelve findings over five files, long, overlapping, with code and tables."""

from tests.support.hooked_session import HookedSession
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding
from tests.support.world import World

_FUNCTION = '''\
def {name}_{n}(order, ledger):
    """Step {n} of {name}."""
    amount = order.lines[{n}].price * order.lines[{n}].count
    if amount > ledger.limit_{n}:
        ledger.flag(order.id, "{name} {n}")
    entry = ledger.open(order.id, step={n})
    entry.add(amount, order.currency)
    return entry.close({n})


'''
FILES = {
    f"shop/{name}.py": "".join(_FUNCTION.format(name=name, n=n) for n in range(12))
    for name in ("cart", "charge", "invoice", "refund", "tax")
}
DETAIL = """\
`ledger.open` runs before the limit is enforced, so a flagged order is **still booked**. The nightly job \
then sees an entry that nobody approved, and pays it out with the rest.

I ran three orders through `checkout()` with a limit of 100:

| amount | flagged | booked |
|--:|---|---|
| 40 | no | once |
| 140 | yes | once |
| 140, retried | yes | `2 \\| 3` times |

To see it:

1. Start from an empty ledger.
2. Run the order twice:

   ```python
   for _ in range(2):
       checkout(order, ledger)
   ```

Neither `a | b` nor `c | d` in the filter helps, as the [ledger's guide](https://example.com/ledger) says \
that entries are final.

Fix: return before the entry is opened, and make the retry look for the first entry."""


def _point(title: str, name: str, line: int, severity: str, *, lines: int = 1, fix: bool = False):
    path = f"shop/{name}.py"
    quoted = FILES[path].split("\n")[line - 1 : line - 1 + lines]
    more = {"suggestion": "\n".join([f"{quoted[0]}  # checked", *quoted[1:]])} if fix else {}
    place = {"end_line": line + lines - 1, "quote": "\n".join(quoted)}
    return finding(title, path, line, severity=severity, detail=DETAIL, **place, **more)


# In the tree's order: the worst first, with the others on its lines.
FINDINGS = [
    _point(
        "A flagged order is booked anyway, and paid out by the nightly job", "refund", 96, "blocker", fix=True
    ),
    _point("The retry opens a second entry", "refund", 96, "minor"),
    _point("Three steps repeat the limit check without a lock", "charge", 44, "blocker", lines=29, fix=True),
    _point("Prices are multiplied as floats", "charge", 53, "major", fix=True),
    _point("The currency of the line is ignored", "cart", 7, "major"),
    _point("An amount equal to the limit passes", "cart", 114, "major", fix=True),
    _point("Closing can fail and leave the entry open", "tax", 118, "major"),
    _point("The flag's reason names no amount", "invoice", 15, "major"),
    _point("No test covers a zero count", "refund", 3, "minor"),
    _point("A short order raises IndexError", "invoice", 63, "minor"),
    _point("Name the step instead of numbering it", "refund", 86, "nit"),
    _point("The docstring repeats the name", "tax", 2, "nit"),
]


def review_the_shop(world: World) -> list[dict]:
    """The findings as they are stored, in the order of `FINDINGS`."""
    reviewer, author = ScriptedReviewer(world), HookedSession(world)
    author.prompt("Book every order in the ledger")
    for path, text in FILES.items():
        author.write(path, text)
    author.end_turn("Done.")
    reviewer.will(Report(*FINDINGS))
    stored = {each["title"]: each for each in world.handoff("review")["review"]["findings"]}
    return [stored[each["title"]] for each in FINDINGS]
