"""The shortest way to each state, for a task `a` that ada works on, or a project `a`."""

CLAIM, START = ("claim", "ada"), ("start", "ada")

ROUTES = {
    "pending": [],
    "waiting": [],
    "on_hold": [("block", "boss")],
    "claimed": [CLAIM],
    "in_progress": [CLAIM, START],
    "in_review": [CLAIM, START, ("submit", "ada")],
    "completed": [CLAIM, START, ("complete", "ada")],
    "approved": [CLAIM, START, ("submit", "ada"), ("approve", "boss")],
    "failed": [CLAIM, START, ("fail", "ada")],
    "cancelled": [("cancel", "boss")],
}


def task_in(world, state, *, assigned=False, **fields):
    """`waiting` is blocked by the task `first`, and `on_hold` by a hold."""
    world.send("create", "first")
    world.send("create", "a", **({"depends_on": ["first"]} if state == "waiting" else {}), **fields)
    if assigned:
        world.send("assign", "a", review_required=False)
    for verb, caller in ROUTES[state]:
        # Claiming an assigned task has started it already.
        if not (assigned and verb == "start"):
            world.send(verb, "a", by=caller)
    world.wait(1)


def project_in(world, state):
    world.send("create", "first")
    world.plan("a", [{"id": "member"}], depends_on=["first"] if state == "blocked" else [])
    if state == "completed":
        world.finish("member")
        world.reconcile("a")
    elif state == "cancelled":
        world.send("cancel", "a")
