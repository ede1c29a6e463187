import numpy as np
import pytest

from refgame.errors import InputError
from refgame.training.loop import begin, is_finished, stack_batches, train_epoch
from refgame.training.play import play
from refgame.training.worlds import build_splits
from tests.support.emergent import tiny_settings


def stops_after(checks, **changes):
    settings = tiny_settings(**{"epochs": 99, "patience": 2} | changes)
    history = [{"published_validation_accuracy": a, "validation_loss": loss} for a, loss in checks]
    ends = [done for done in range(len(history) + 1) if is_finished(settings, history[:done])]
    return ends[0] if ends else None


def test_early_stopping_waits_for_the_accuracy_threshold():
    assert stops_after([(0.89, 0.5)] * 9) is None
    assert stops_after([(0.89, 0.1), (0.89, 0.1), (0.9, 0.5), (0.5, 0.6), (0.5, 0.7)]) == 5


def test_only_a_real_improvement_on_the_best_loss_renews_patience():
    assert stops_after([(1, loss) for loss in (0.5, 0.6, 0.498, 0.4975, 0.4972, 0.1)]) == 5


def test_without_patience_only_the_epochs_stop_a_run():
    assert stops_after([(1, 0.5)] * 9, patience=0, epochs=7) == 7


def test_a_short_batch_is_padded_and_the_noise_is_standard_gumbel():
    settings = tiny_settings()
    games = build_splits(settings).train
    batches = stack_batches(settings, games, np.arange(20), np.random.default_rng(0))
    assert batches.share[:2].tolist() == [[1 / 16] * 16, [1 / 4] * 4 + [0] * 12]
    assert batches.noise.mean() == pytest.approx(np.euler_gamma, abs=0.04)
    assert batches.noise.std() == pytest.approx(np.pi / 6**0.5, abs=0.04)


def test_the_recorded_messages_belong_to_their_games():
    # Enough games for several calls, and weights so large and still that noise hardly counts.
    settings = tiny_settings(repetitions=150, learning_rate=1e-12)
    games, progress = build_splits(settings).train, begin(settings)
    progress.learner.weights["speaker.output.weight"] *= 1e5
    expected = play(progress.learner.weights, games, settings.max_length).rows
    trained = train_epoch(settings, games, progress)
    assert trained.learner.adam.count == -(-len(games) // 16) > 64
    assert np.unique(expected, axis=0, return_counts=True)[1].max() < 0.8 * len(games)
    assert (trained.noisy_rows == expected).all(1).mean() > 0.98


def test_a_loss_that_is_no_number_stops_the_run():
    settings = tiny_settings(length_cost=3e38)
    with pytest.raises(InputError, match="stopped being a number in epoch 1"):
        train_epoch(settings, build_splits(settings).train, begin(settings))
