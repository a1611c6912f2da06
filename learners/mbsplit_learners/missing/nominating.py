"""Latents worth a trial on the seen cells: those that win, or nearly, on draws from a network without them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mbsplit_learners.latents.emcamml import LatentSearch, Starter
from mbsplit_learners.latents.evidence import is_real
from mbsplit_learners.latents.racing import race
from mbsplit_learners.latents.transfer import close_region, open_region
from mbsplit_learners.latents.workspace import Draft, Workspace
from mbsplit_learners.model import NARROWLY, Model
from mbsplit_learners.problem import Problem, Region
from mbsplit_learners.stopping import Stopped
from mbsplit_learners.tasks import Seed

_WORK_PER_CELL = 4000


@dataclass(frozen=True)
class Nominating:
    """A task. Each nominee holds one latent, and only the families that it changes. The best come first."""

    region: Region
    seed: Seed
    centres: tuple[int, ...]

    @property
    def columns(self) -> int:
        return len(self.region.model.parents) + 1

    @property
    def work(self) -> float:
        return len(self.centres)

    def run(self, problem: Problem) -> list[Model]:
        space = Workspace(problem, self.region, np.random.default_rng(self.seed), 1)
        search = _Nominator(space, open_region(space))
        search.budget = space.models.work + _WORK_PER_CELL * max(space.observed, 30) * space.rows_to_read
        with suppress(Stopped):
            search.sketch([space.slots[centre] for centre in self.centres])
        return [nominee for _, nominee in sorted(search.nominees, key=lambda pair: pair[0])]


class _Nominator(LatentSearch):
    """Notes each proposal that comes close, and accepts none."""

    def __init__(self, space: Workspace, draft: Draft) -> None:
        super().__init__(space, draft)
        self.nominees: list[tuple[float, Model]] = []

    def propose(self, spot: list[int], starter: Starter) -> bool:
        """Among numbers there is no need: an arc has one weight, so the draws have little chance to repeat."""
        space, latent = self.space, self.space.size - 1
        if any(map(space.models.is_number, spot)):
            return False
        base = self._focus(spot)
        best = race(space, starter(base, latent), latent, spot, bar := base.length + NARROWLY)
        if best is not None and is_real(space, best, latent, bar - best.length):
            whole, before = close_region(space, best, {}), space.region.model.parents
            changed = {child: now for child, now in whole.parents.items() if {*now} != {*before.get(child, [child])}}
            self.nominees.append((best.length, Model(changed, whole.latents, whole.fitted)))
        return False
