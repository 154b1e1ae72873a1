"""Reading auto-review records as a person would."""

from tests.support.world import World


def records_of(world: World, action: str, *outcomes: str, count: int = 1) -> list[dict]:
    """The records of this command, in full, once there are enough and the last has these outcomes."""
    seen: list[dict] = []

    def complete() -> bool:
        rows = [row for row in world.handoff("records")["records"] if row["action"] == action]
        seen[:] = [world.handoff("records", "show", row["id"])["record"] for row in rows]
        return len(seen) >= count and {*outcomes} <= {each["what"] for each in seen[-1]["outcomes"]}

    world.wait_until(complete, lambda: f"{action!r} with {outcomes}; there are {seen}")
    return seen
