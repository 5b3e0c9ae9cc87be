import asyncio

import pytest

from cxreport.gateway.admission import Budget, Turns
from cxreport.gateway.refusals import Unavailable


def test_claims_pass_until_the_budget_is_spent_and_again_once_it_is_freed():
    budget = Budget(10, "bytes")
    with (
        budget.claim(6),
        budget.claim(4),
        pytest.raises(Unavailable, match="too many bytes"),
        budget.claim(1),
    ):
        pass
    with budget.claim(5), budget.claim(5):
        assert budget.used == 10


def test_a_lone_claim_passes_whatever_its_size():
    budget = Budget(10, "pixels")
    with budget.claim(50):
        assert budget.used == 50


def test_a_claim_that_outgrows_the_budget_is_refused_and_gives_back_what_it_held():
    budget = Budget(10, "bytes")
    with budget.claim(5):
        with pytest.raises(Unavailable), budget.claim(0) as raise_to:
            raise_to(4)
            raise_to(6)
        assert budget.used == 5


def test_a_study_that_goes_alone_waits_for_those_inside_and_holds_back_those_after_it():
    turns, inside, company = Turns(), set(), {}

    async def visit(name):
        async with turns.take(alone=name == "suspect"):
            inside.add(name)
            await asyncio.sleep(0)
            company[name] = inside - {name}
            await asyncio.sleep(0)
            inside.remove(name)

    async def crowd():
        await asyncio.gather(*map(visit, ["first", "second", "suspect", "late"]))

    asyncio.run(crowd())
    assert company == {"first": {"second"}, "second": {"first"}, "suspect": set(), "late": set()}
