"""Each attempt gets a new request id, so the retry after a lost reply posts again."""

import uuid
from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.worker import Worker


class NewKeyEachAttempt(Worker):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        request_id = uuid.uuid4().hex  # bug
        super().transfer(request_id, source, destination, amount)


class SameKeyEachAttempt(Worker):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        request_id = uuid.uuid5(uuid.NAMESPACE_OID, key).hex
        super().transfer(request_id, source, destination, amount)


PAIR = Pair(
    NewKeyEachAttempt,
    SameKeyEachAttempt,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
