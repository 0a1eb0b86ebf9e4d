"""The strategy that a sweep finds, as a learner."""

from bounds.learners.protocol import Learner
from complexity.arrays import Floats
from complexity.errors import InputError, excerpt
from complexity.games.games import Game, Outcome
from complexity.values.play import Policy, Position


class MinimaxStrategy(Learner[Position]):
    """Plays `game` by the policy for `solved`, which is the same game or its corners."""

    def __init__(self, game: Game, solved: Game, policy: Policy, horizon: int) -> None:
        self.game, self.horizon = game, horizon
        self._solved, self._policy = solved, policy

    def start(self) -> Position:
        return self._policy.start()

    def predict(self, state: Position, x: object = None) -> Floats | float:
        self._check_round(state)
        (stage,) = self._policy.stages(state, [self.game.point(x)])
        return self.game.decision(stage.weights)

    def update(self, state: Position, outcome: Outcome) -> Position:
        self._check_round(state)
        moves = self.game.moves_of(outcome)  # which refuses what the game does not allow
        return self._policy.advance(
            state, moves if self._solved is self.game else self._solved.moves_of(outcome)
        )

    def _check_round(self, state: Position) -> None:
        if state.rounds >= self.horizon:
            raise InputError(f"This strategy is for {self.horizon} rounds, and they have all been played.")

    def __repr__(self) -> str:
        return (
            f"<minimax strategy for {self.horizon} rounds of {excerpt(self.game)}: "
            "use .play(outcomes), or .start(), .predict(state) and .update(state, outcome)>"
        )
