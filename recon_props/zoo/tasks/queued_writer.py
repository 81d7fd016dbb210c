"""One task writes for all. It answers a caller that has gone away, and dies of it."""

import asyncio
from decimal import Decimal

from recon_props import Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.remote import Remote

Job = tuple[str, str, str, Decimal]


class AnswersTheCancelled(Remote):
    def __init__(self) -> None:
        super().__init__()
        self.jobs: asyncio.Queue[tuple[Job, asyncio.Future[bool]]] = asyncio.Queue()
        self.writer = asyncio.create_task(self.write())

    async def write(self) -> None:
        while True:
            job, reply = await self.jobs.get()
            await self.round_trip()
            try:
                self.require_funds(*job[1:])
            except Rejected:
                self.answer(reply, False)
            else:
                self.move(*job)
                self.answer(reply, True)

    def answer(self, reply: asyncio.Future[bool], paid: bool) -> None:
        reply.set_result(paid)  # bug

    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        reply = asyncio.get_running_loop().create_future()
        await self.jobs.put(((key, source, destination, amount), reply))
        if not await asyncio.wait_for(reply, timeout=30):
            raise Rejected("refused by the writer")

    async def close(self) -> None:
        self.writer.cancel()


class AnswersWhoeverWaits(AnswersTheCancelled):
    def answer(self, reply: asyncio.Future[bool], paid: bool) -> None:
        if not reply.done():
            reply.set_result(paid)


PAIR = Pair(
    AnswersTheCancelled,
    AnswersWhoeverWaits,
    check="OUTCOME-PROGRESS",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
