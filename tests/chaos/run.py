"""One seeded run: load, faults, and then the check. The seed fixes the faults, though not their timing."""

import asyncio
import itertools
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.chaos.checker import violations
from tests.chaos.clients import Clients
from tests.chaos.cluster import Cluster


def run(folder, *, seed, faults, commands, heavy_share, pause=0.5, only=None, has_fence=True):
    """Goes on until it has had both that many faults and that many commands."""
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        cluster = Cluster(stack, folder, seed, has_fence=has_fence)
        clients, dealt = Clients(cluster.nodes, seed, heavy_share), Counter()
        load = pool.submit(asyncio.run, clients.run())
        kinds = [fault for fault in cluster.faults if only in (None, fault.__name__)]
        rounds = itertools.chain.from_iterable(cluster.chance.sample(kinds, len(kinds)) for _ in itertools.count())
        try:
            while not load.done() and (dealt.total() < faults or len(clients.acknowledged) < commands):
                time.sleep(pause)
                (fault := next(rounds))()
                dealt[fault.__name__] += 1
                cluster.model.requests.clear()
        finally:
            clients.is_stopping = True
        load.result()
        found, topics = violations(cluster, clients.acknowledged)
        found += [f"a traceback on {node.folder.name}" for node in cluster.nodes if "Traceback" in node.output]
        effects = {"mails": len(cluster.mailbox.messages), "HTTP writes": len(cluster.site.requests)}
        return found, {"commands": len(clients.acknowledged), "faults": dict(dealt), **effects, "events": dict(topics)}
