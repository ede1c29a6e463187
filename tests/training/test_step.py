"""The tuned loss and its written-out gradients, against the equations taken literally."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from refgame.agents.gru import affine, gru_cell
from refgame.agents.networks import Architecture, init_weights
from refgame.training.play import play
from refgame.training.step import Batch, Rates, batch_loss
from refgame.training.worlds import Games

RATES = Rates(temperature=1.5, length_cost=0.01, learning_rate=0.001)


def make_case(aware, length, games=5):
    rng = np.random.default_rng(0)
    weights = init_weights(Architecture(2, 3, 4, length, aware, 2, hidden=8, embedding=5), rng)
    speaker, listener = rng.integers(3, size=(2, games, 4, 2), dtype=np.uint8)
    noise = rng.gumbel(size=(length, games, 4)).astype(np.float32)
    batch = Batch(speaker, listener, np.full(games, 1 / games, np.float32), noise)
    return {name: 3 * array for name, array in weights.items()}, batch


def literal_loss(weights, batch):
    games = len(batch.speaker)
    targets, distractors = jax.nn.one_hot(batch.speaker, 3).reshape(games, 2, -1).swapaxes(0, 1)
    state = jax.nn.relu(affine(weights, "speaker.targets", targets))
    if "speaker.both.weight" in weights:
        context = jax.nn.relu(affine(weights, "speaker.distractors", distractors))
        state = jnp.tanh(affine(weights, "speaker.both", jnp.hstack([state, context])))
    inputs, message = weights["speaker.start"], []
    for noise in batch.noise:
        state = gru_cell(weights, "speaker.gru", inputs, state)
        logits = affine(weights, "speaker.output", state)
        message.append(jax.nn.softmax((logits + noise) / RATES.temperature))
        inputs = affine(weights, "speaker.symbols", message[-1])
    objects = jax.nn.one_hot(batch.listener, 3).reshape(games, 4, -1)
    objects = jnp.tanh(affine(weights, "listener.objects", objects))
    state, unfinished, loss = jnp.zeros_like(state), 1, 0
    for position, symbols in enumerate([*message, jax.nn.one_hot(np.zeros(games, int), 4)], 1):
        state = gru_cell(
            weights, "listener.gru", affine(weights, "listener.symbols", symbols), state
        )
        logits = (objects * state[:, None]).sum(-1)
        cost = -jax.nn.log_sigmoid(logits * np.array([1, 1, -1, -1])).mean()
        loss += (unfinished * symbols[:, 0]).mean() * (cost + RATES.length_cost * position)
        unfinished *= 1 - symbols[:, 0]
    return loss


@pytest.mark.parametrize(("aware", "length"), [(True, 6), (False, 1)])
def test_a_padded_batch_gives_the_literal_loss_and_gradients_of_its_real_games(aware, length):
    weights, batch = make_case(aware, length)
    padded = batch._replace(share=np.array([1, 1, 1, 0, 0], np.float32) / 3)
    real = Batch(batch.speaker[:3], batch.listener[:3], None, batch.noise[:, :3])
    gradients, outcome = jax.jit(jax.grad(batch_loss, has_aux=True))(weights, padded, RATES)
    loss, expected = jax.jit(jax.value_and_grad(literal_loss))(weights, real)
    assert float(outcome.loss) == pytest.approx(float(loss), rel=1e-5)
    for name, gradient in jax.device_get(expected).items():
        np.testing.assert_allclose(gradients[name], gradient, atol=1e-4 * abs(gradient).max())


def test_numpy_inference_is_the_training_pass_without_noise_or_heat():
    weights, batch = make_case(aware=True, length=3, games=40)
    weights["speaker.output.bias"] *= 0
    cold = batch._replace(noise=0 * batch.noise), RATES._replace(temperature=1e-6)
    _, outcome = jax.device_get(jax.jit(batch_loss)(weights, *cold))
    played = play(weights, Games(None, np.zeros(40), batch.speaker, batch.listener), 3)
    assert len(np.unique(played.rows, axis=0)) > 3
    assert np.array_equal(played.rows, outcome.rows)
    expected = float(outcome.accuracy), float(outcome.loss)
    assert played.batch_mixed(40, RATES.length_cost) == pytest.approx(expected, rel=1e-5)
