import re

import pytest

from refgame import resources
from refgame.agents.partners import vet
from refgame.errors import InputError
from refgame.study import texts
from refgame.study.frozen import FrozenStudy
from refgame.study.scaffold import create_folder
from refgame.study.source import load_study
from refgame.study.summary import summarise
from tests.support.games import demo_study
from tests.support.studies import own_pictures, picture_bytes, study_file


def problems_of(path):
    with pytest.raises(InputError) as caught:
        load_study(path, vet)
    return "\n".join(caught.value.problems)


def test_every_problem_is_reported_at_once(tmp_path):
    lines = own_pictures(tmp_path)
    (tmp_path / "photos/p1.png").unlink()
    (tmp_path / "photos/p2.png").write_bytes(picture_bytes(2)[:60])
    (tmp_path / "photos/p4.png").write_bytes(picture_bytes(3))
    lines[6] = "photos/p6.png,kind 2,group 0,realm 0"
    (tmp_path / "stimuli.csv").write_text("\n".join(lines))
    path = study_file(
        tmp_path,
        stimuli="stimuli.csv",
        seed=4,
        design={"groups": 3, "feedbak": "never"},
        pay={"reward": -1},
        texts={"consent": "gone.md", "lobbi": "Wait"},
    )
    found = problems_of(path)
    for expected in (
        r"seed is not a setting. Did you mean seed under [design]?",
        "design.feedbak is not a setting. Did you mean feedback",
        "pay.reward is -1",
        "row 2: " + str(tmp_path / "photos/p1.png is missing"),
        "row 3: " + str(tmp_path / "photos/p2.png is damaged"),
        "row 5: its picture is the same as row 4's",
        "row 7: “kind 2” is under “group 0” here",
        "no item can fill the coarse condition",
        "gone.md: cannot be read",
        "texts.lobbi is no text of the game. Did you mean lobby?",
    ):
        assert expected in found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_as_people_save_it(tmp_path, encoding):
    own_pictures(tmp_path)
    text = 'Title = "Vögel"\r\n[Design]\r\nFeedback = "Never"\r\npractice-trials = "2"\r\n'
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    settings = load_study(tmp_path).settings
    assert (settings.title, settings.design.feedback, settings.design.practice_trials) == (
        "Vögel",
        "never",
        2,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title = “Birds”", "line 1.*straight"),
        ("", "is empty"),
        ("title =\xa0'Birds'", "no-break space"),
        ("format = 2", "newer refgame"),
        ('format = "1"', "format is '1'. Write format = 1, without quotes"),
        ("format = 0", "format is 0. Write format = 1"),
        ("design = 3", "design is 3"),
        ("[pay]\nreward = nan", "pay.reward"),
        ('[pay]\nunpaid = ["completed"]', "both rewarded and unpaid"),
        ('[recruitment]\nentry = "sona"', "SONA's completion URL"),
        ('[recruitment]\nreturn_url = "javascript:alert(1)"', "web address"),
        ('[codes]\nfull = "A1"\nidle = "A1"', "“A1” twice"),
        ('[[check]]\nquestion = "?"\noptions = ["a", "b"]\nanswer = 3', "there are 2 options"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_study(tmp_path)


def test_the_fingerprint_follows_the_design_and_the_pictures_alone(tmp_path):
    own_pictures(tmp_path)

    def fingerprint(**settings):
        design = {"displays_per_condition": 8} | settings.pop("design", {})
        return load_study(
            study_file(tmp_path, stimuli="stimuli.csv", design=design, **settings)
        ).fingerprint

    first = fingerprint()
    assert fingerprint(title="Other", pay={"reward": 9}, recruitment={"pairs": 2}) == first
    changed = {fingerprint(design={"seed": 2}), fingerprint(analysis={"trim_sd": 3})}
    (tmp_path / "photos/p1.png").write_bytes(picture_bytes(99))
    assert len({first, fingerprint(), *changed}) == 4


def test_a_frozen_study_survives_storage():
    study = demo_study()
    assert (
        FrozenStudy.model_validate_json(study.model_dump_json()).model_dump() == study.model_dump()
    )


@pytest.mark.parametrize("language", ["en", "de"])
def test_init_writes_a_study_that_passes_its_check(tmp_path, language):
    study = load_study(create_folder(tmp_path / "My Study", language, None, seed=5))
    assert (study.settings.name, len(study.check), len(study.lists[0])) == ("my-study", 2, 39)
    assert "{" not in study.texts["consent"]
    assert round(summarise(study).terms["basic"][1], 1) == 4.4
    with pytest.raises(InputError, match="not empty"):
        create_folder(tmp_path / "My Study", language, None, seed=5)


def test_german_has_every_text_with_the_same_placeholders():
    for form in ("pictures", "emergent"):
        english, german = (
            {
                key: set(re.findall(r"\{\w+\}", text))
                for key, text in texts.built_in_texts(one, form).items()
            }
            for one in ("en", "de")
        )
        assert english == german


def test_markup_in_a_text_stays_text():
    html = texts.to_html("<script>x</script> [a](javascript:x) ![](http://x/y) **b**", inline=True)
    assert "<script" not in html and 'href="javascript' not in html and "<img" not in html
    assert "<strong>b</strong>" in html


def test_boss_owners_only_name_their_folder(tmp_path):
    (tmp_path / "BOSS").mkdir()
    names = [
        line.split(",")[0]
        for line in (resources.STIMULI / "boss/stimuli.csv").read_text().splitlines()
    ]
    for number, name in enumerate(names[1:]):
        file = f"{name}.png" if number % 2 else f"{name.title()}.JPG"
        (tmp_path / "BOSS" / file).write_bytes(picture_bytes(number))
    study = load_study(create_folder(tmp_path / "study", "en", tmp_path / "BOSS", seed=1))
    assert len(study.stimuli) == 58
    assert {one.condition for one in study.lists[0]} == {"fine", "basic", "coarse"}


def test_graf_et_al_is_playable_with_the_items_that_it_can_fill(tmp_path, reference_data):
    manifest = str(reference_data / "graf2016" / "stimuli.csv")
    assert "single_picture" in problems_of(study_file(tmp_path, stimuli=manifest))
    design = {"single_picture": "mirror", "displays_per_condition": 12}
    study = load_study(study_file(tmp_path, stimuli=manifest, design=design))
    assert {one.item for one in study.lists[0] if one.condition == "basic"} == {
        "bear",
        "bird",
        "dog",
        "fish",
    }
    items = summarise(study).items
    assert items["cow"]["coarse"] is None and "kinds" in items["cow"]["fine"]
    assert "rivals" in items["shirt"]["basic"]


def test_an_own_trial_list_is_checked_and_kept_in_order(tmp_path):
    own_pictures(tmp_path)

    def row(condition, *numbers):
        a, b, c, d = (f"photos/p{number}.png" for number in numbers)
        return f"{condition},{a};{b},{c};{d}\n"

    header = "condition,targets,distractors\n"
    path = study_file(tmp_path, stimuli="stimuli.csv", design={"trial_list": "trials.csv"})
    (tmp_path / "trials.csv").write_text(
        header + row("Coarse", 1, 5, 9, 13) + row("fine", 1, 2, 3, 4)
    )
    assert [one.term for one in load_study(path).lists[0]] == ["realm 0", "kind 0"]
    (tmp_path / "trials.csv").write_text(
        header + row("fine", 1, 2, 9, 10) + row("basic", 1, 2, 5, 99)
    )
    found = problems_of(path)
    assert "row 2: is no fine display: the more general “group 0” would do" in found
    assert "row 3: “photos/p99.png” is not in the manifest" in found


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"texts": {"consent": "Just say yes."}}, "only if the consent text allows it"),
        ({"steps": {"consent": False}}, "must be chosen and disclosed"),
        ({"stimuli": "stimuli.csv"}, "kind 0"),
        ({"language": "de"}, "--language de"),
        ({"form": "emergent", "recruitment": {"pairs": 0}}, "bundled:words"),
        ({"checkpoint": "bundled:emergent-aware"}, "bundled:emergent-aware"),
        ({"checkpoint": "stimuli.csv"}, "damaged"),
        (
            {
                "checkpoint": "bundled:emergent-aware",
                "form": "emergent",
                "recruitment": {"pairs": 0},
                "world": {"attributes": 3},
            },
            "trained on 4 attributes",
        ),
    ],
)
def test_an_agent_that_may_not_or_cannot_play_is_refused(tmp_path, settings, message):
    own_pictures(tmp_path)
    partner = {"name": "a", "checkpoint": settings.pop("checkpoint", "bundled:words")}
    assert message in problems_of(study_file(tmp_path, partners=[partner], **settings))
