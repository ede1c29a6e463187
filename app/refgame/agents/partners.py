"""From a study's partner settings to a player, and the check that its checkpoint fits."""

import random
from collections.abc import Sequence

from refgame.agents.scripted import ScriptedBot
from refgame.agents.seats import Eyes, NetworkPlayer, Player, framed
from refgame.concepts.manifest import Manifest
from refgame.errors import InputError, raise_problems
from refgame.game.views import GameView
from refgame.study.frozen import FrozenStudy
from refgame.study.settings import Partner, Settings
from refgame.study.shapes import SYLLABLES, object_values


def vet(
    partner: Partner, data: bytes, settings: Settings, manifest: Manifest
) -> tuple[tuple[str, ...], int] | None:
    from refgame.agents.checkpoints import parse_checkpoint
    from refgame.agents.emergent import EmergentAgent
    from refgame.agents.words import WordAgent

    checkpoint = parse_checkpoint(data, partner.checkpoint)
    if settings.form == "pictures":
        raise_problems(WordAgent(checkpoint).misfits(manifest, settings.language))
        return None
    agent, world = EmergentAgent(checkpoint, rsa=partner.kind == "rsa"), settings.world
    if (agent.attributes, agent.values) != (world.attributes, world.values):
        raise InputError(
            f"{partner.checkpoint} was trained on {agent.attributes} attributes with "
            f"{agent.values} values, but [world] has {world.attributes} with {world.values}. "
            "Change [world] or the checkpoint."
        )
    trained = "aware" if agent.aware else "unaware"
    if partner.kind not in ("rsa", trained):
        raise InputError(f'{partner.checkpoint} is context-{trained}. Set kind = "{trained}".')
    if agent.vocabulary > len(SYLLABLES) + 1:
        raise InputError(
            f"{partner.checkpoint} has more than the keypad's {len(SYLLABLES)} symbols. "
            "Train it with a smaller vocabulary."
        )
    return SYLLABLES[: agent.vocabulary - 1], agent.max_length


def load_player(study: FrozenStudy, partner: Partner, data: bytes | None) -> Player:
    if partner.kind == "bot" or data is None:
        return ScriptedBot(study)
    from refgame.agents.checkpoints import parse_checkpoint
    from refgame.agents.emergent import EmergentAgent
    from refgame.agents.words import WordAgent

    checkpoint, eyes = parse_checkpoint(data, partner.checkpoint), Eyes(study)
    if study.settings.form == "pictures":
        words = WordAgent(checkpoint, partner.kind)

        def name(view: GameView, rng: random.Random) -> str:
            pictures = eyes.stimuli(view)
            targets, distractors = ([pictures[at] for at in group] for group in framed(view))
            return words.speak(targets, distractors, rng)[: study.settings.design.longest_message]

        return NetworkPlayer(
            name, lambda view: words.scores(view.message or "", eyes.stimuli(view))
        )

    agent = EmergentAgent(checkpoint, rsa=partner.kind == "rsa")
    syllables = study.syllables[partner.name][0]

    def speak(view: GameView, _: random.Random) -> str:
        objects = [object_values(image) for image in eyes.images(view)]
        targets, distractors = ([objects[at] for at in group] for group in framed(view))
        return " ".join(syllables[symbol - 1] for symbol in agent.speak(targets, distractors))

    def listen(view: GameView) -> Sequence[float]:
        symbols = [syllables.index(syllable) + 1 for syllable in (view.message or "").split()]
        objects = [object_values(image) for image in eyes.images(view)]
        return [float(score) for score in agent.scores(symbols, objects)]

    return NetworkPlayer(speak, listen)
