"""Who sees which tree when, and looks for what in it."""


def tree_orders(count: int) -> list[list[int]]:
    """A Williams design: each tree is equally often in each position, and equally often follows each other one.

    Every second order is the one before it reversed, as in the published study.
    """
    zigzag = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    shifts = range(count if count % 2 else count // 2)  # of an even number, the reversals are the other shifts
    orders = [[(tree + shift) % count for tree in zigzag] for shift in shifts]
    return [each for order in orders for each in (order, order[::-1])]


def plan(seat: int, trees: int, targets: int, *, rotated: bool) -> list[tuple[int, int]]:
    """The tree and the target of each task, in order.

    Rotated targets form one set for each position, so the trees' orders carry every set through every tree.
    """
    orders = tree_orders(trees)
    return [
        (tree, target)
        for position, tree in enumerate(orders[seat % len(orders)])
        for target in (range(position, targets, trees) if rotated else range(targets))
    ]
