"""The queue of a search: a ring of buckets, one for each key, that are lists through the visits.

A key that is too far ahead waits in the last bucket, and whoever takes it out puts it back.
"""

from typing import Any

from tecs.support.jit import helper, kernel

from ._layout import BUCKETS, Held


@helper
def begin(queue: Any, key: int) -> None:
    queue.mark += 2
    queue.key, queue.count, queue.spent, queue.disturbed = key, 0, 0, False
    for bucket in range(BUCKETS):
        queue.buckets[bucket] = 0


@helper
def remove(queue: Any, visits: Any, index: int) -> None:
    visit = visits[index]
    visits[visit.next].previous = visit.previous
    if visit.previous < 0:
        queue.buckets[-1 - visit.previous] = visit.next
    else:
        visits[visit.previous].next = visit.next
    queue.count -= 1


@helper
def push(queue: Any, visits: Any, index: int, key: int) -> None:
    bucket = min(max(key, queue.key), queue.key + BUCKETS - 1) & (BUCKETS - 1)
    visit = visits[index]
    visit.next, visit.previous = queue.buckets[bucket], -1 - bucket
    visits[visit.next].previous = index
    queue.buckets[bucket] = index
    queue.count += 1


@helper
def offer(queue: Any, visits: Any, index: int, cost: int, origin: int) -> bool:
    """Note a way to a node if it is the cheapest yet. The caller must then `push` the node."""
    visit = visits[index]
    if visit.mark >= queue.mark:
        if visit.mark > queue.mark or cost >= visit.cost:
            return False
        remove(queue, visits, index)
    visit.mark, visit.cost, visit.origin = queue.mark, cost, origin
    return True


@helper
def peek(queue: Any) -> int:
    """Return a node with the lowest key: of those, the last to come. There must be one."""
    while not queue.buckets[queue.key & (BUCKETS - 1)]:
        queue.key += 1
    return int(queue.buckets[queue.key & (BUCKETS - 1)])


@kernel
def forget(held_queue: Held, visits: Any, indices: Any) -> None:
    """Take nodes that no longer exist out of a search."""
    queue = held_queue[0]
    for index in indices:
        if visits[index].mark == queue.mark:
            remove(queue, visits, index)
            queue.disturbed = True
        visits[index].mark = 0
