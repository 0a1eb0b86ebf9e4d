"""The public names of `bounds`, which are imported from there."""

from bounds.claims.adversary import Adversary
from bounds.claims.claim import Claim
from bounds.claims.verdict import Verdict
from bounds.learners.protocol import Learner, Play
from bounds.tasks.results import Results
from bounds.tasks.tighten import Tightening, tighten
from bounds.tasks.verify import Verification, verify
from complexity import (
    FunctionClass,
    Game,
    InputError,
    LimitError,
    SeqboundsError,
    constant_functions,
    experts,
    function_table,
    intervals,
    loss_table,
    singletons,
    supervised,
    thresholds,
)

__all__ = [
    "Adversary",
    "Claim",
    "FunctionClass",
    "Game",
    "InputError",
    "Learner",
    "LimitError",
    "Play",
    "Results",
    "SeqboundsError",
    "Tightening",
    "Verdict",
    "Verification",
    "constant_functions",
    "experts",
    "function_table",
    "intervals",
    "loss_table",
    "singletons",
    "supervised",
    "thresholds",
    "tighten",
    "verify",
]
