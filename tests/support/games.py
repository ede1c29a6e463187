"""Frozen studies and plans, for tests that need no server."""

import json
import random
from functools import cache

from refgame import resources
from refgame.game.plan import make_plan
from refgame.study.files import Folder
from refgame.study.source import freeze


class _Everything:
    def __contains__(self, _):
        return True


@cache
def _frozen(raw):
    # No picture is rendered, because every one counts as stored already.
    files = Folder(resources.DEMO_STUDY.parent, _Everything())
    return freeze(json.loads(raw), files, "study.toml", None)[0]


def demo_study(**settings):
    return _frozen(json.dumps(settings))


def plan_for(study, seed=0, list_number=0, **options):
    return make_plan(study, list_number, 1, ("human", "human"), random.Random(seed), **options)
