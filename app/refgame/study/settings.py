"""Every option of a study, declared once for the study file, the web form and the docs."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from refgame.study.analysis_plan import AnalysisPlan
from refgame.study.exits import EXIT_MEANINGS, ExitReason

Condition = Literal["fine", "basic", "coarse"]
Role = Literal["director", "matcher"]
ROLES: tuple[Role, Role] = ("director", "matcher")
NAME_PATTERN = r"^[a-z0-9][a-z0-9-]{0,39}$"
CONSENT_NOTICE = "{partner_notice}"


def option(default: object, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_max_length=50_000,
        coerce_numbers_to_str=True,
    )


class Design(Section):
    seed: int = option(1, "Seed", "Decides which displays are drawn.", ge=0, lt=2**53)
    conditions: Annotated[
        tuple[Condition, ...], BeforeValidator(lambda value: _without_repeats(value))
    ] = option(("fine", "basic", "coarse"), "Conditions", "The displays to show.", min_length=1)
    displays_per_condition: int = option(
        12, "Displays per condition", "How many a pair sees in each block.", ge=1, le=200
    )
    practice_trials: int = option(3, "Practice trials", "Played first, never scored.", ge=0, le=30)
    groups: int = option(
        2, "Groups per display", "Groups of two pictures, one of which is framed.", ge=2, le=4
    )
    items: Literal["spread", "latin-square"] = option(
        "spread",
        "Items",
        "spread: displays are spread evenly over the items. latin-square: each item is the "
        "target once per block, and its condition rotates over the lists.",
    )
    display_sets: int = option(
        1, "Sets of displays", "Each further set adds lists with new displays.", ge=1, le=20
    )
    blocks: int = option(1, "Blocks", "How often the displays are played through.", ge=1, le=10)
    roles: Literal["fixed", "swap"] = option(
        "fixed", "Roles", "swap: the players change roles after each block."
    )
    feedback: Literal["always", "practice", "never"] = option(
        "always", "Feedback", "When the players see whether the choice was right."
    )
    feedback_seconds: float = option(
        1.5, "Feedback time (s)", "How long the result of a trial stays up.", ge=0, le=10
    )
    matcher_preview: bool = option(
        False, "Matcher preview", "The matcher sees the pictures before the message arrives."
    )
    single_picture: Literal["skip", "repeat", "mirror"] = option(
        "skip",
        "Kinds with one picture",
        "A fine display needs two pictures of a kind. skip leaves such kinds out; "
        "repeat and mirror show the one picture twice.",
    )
    longest_message: int = option(100, "Longest message", "In characters.", ge=10, le=200)
    trial_list: str = option(
        "", "Own trial list", "A table of your own trials, used instead of drawn displays."
    )


class World(Section):
    attributes: int = option(4, "Attributes", "Form, colour, size and pattern.", ge=2, le=4)
    values: int = option(4, "Values", "How many values each attribute has.", ge=2, le=4)
    rounds: int = option(36, "Rounds", "Scored rounds in each block.", ge=1, le=300)
    shown: int = option(3, "Targets shown", "There are as many distractors.", ge=1, le=4)


class Recruitment(Section):
    entry: Literal["link", "prolific", "sona", "codes"] = option(
        "link", "Entry", "A plain link, Prolific, SONA, or one-use lab codes."
    )
    pairs: int = option(
        60, "Pairs wanted", "Pairs of people who finish and are not excluded.", ge=0, le=100_000
    )
    return_url: str = option(
        "",
        "Return link",
        "Where people go at the end; {code} is their completion code. For SONA, paste the "
        "client-side completion URL. Prolific needs none.",
        pattern=r"^(https?://\S+)?$",
    )
    repeat_visits: bool = option(
        False, "Repeat visits", "Each tab is a new participant. For demonstrations only."
    )


class Steps(Section):
    consent: bool = option(True, "Consent", "Ask for consent first.")
    check: bool = option(True, "Comprehension check", "Ask questions about the instructions.")
    check_attempts: int = option(
        3, "Attempts at the check", "Prolific asks for at least two.", ge=2, le=10
    )
    questionnaire: bool = option(True, "Questionnaire", "Ask questions after the game.")


class TimeLimits(Section):
    reading_minutes: float = option(
        20, "Reading (min)", "For each step outside the lobby and the game.", gt=0, le=1440
    )
    lobby_minutes: float = option(
        15, "Longest wait (min)", "Then the participant is paid and sent home.", gt=0, le=1440
    )
    ready_seconds: float = option(
        30, "Ready check (s)", "The time to answer “Are you there?”.", gt=0, le=600
    )
    turn_seconds: float = option(
        90, "Turn (s)", "The time for one move before a warning appears.", gt=0, le=86_400
    )
    grace_seconds: float = option(
        60,
        "Grace time (s)",
        "The time to move after that warning, or to come back after losing the connection.",
        gt=0,
        le=86_400,
    )


class Pay(Section):
    currency: str = option("GBP", "Currency", "As shown to participants.", max_length=8)
    reward: float = option(2.5, "Reward", "For a whole game.", ge=0, le=10_000)
    per_hour: float = option(
        9, "Hourly rate", "For waiting, and for the time of those who cannot finish.", ge=0, le=1e4
    )
    per_correct: float = option(0, "Bonus per correct trial", "For each player.", ge=0, le=100)
    paid_reading_minutes: float = option(
        5, "Paid reading (min)", "The most time before the lobby that is paid for.", ge=0, le=1440
    )
    rewarded: tuple[ExitReason, ...] = option(
        ("completed",),
        "Exits that earn the reward",
        "On Prolific, approve these codes; the bonus list leaves the reward out.",
    )
    unpaid: tuple[ExitReason, ...] = option(
        ("full", "no_consent", "abandoned"),
        "Unpaid exits",
        "All remaining exits are paid for their time.",
    )

    @model_validator(mode="after")
    def _each_exit_has_one_rule(self) -> Self:
        if both := set(self.rewarded) & set(self.unpaid):
            raise ValueError(f"{', '.join(sorted(both))} is both rewarded and unpaid; keep one")
        return self


_CODE_FIELDS: dict[str, Any] = {
    reason: (str, option("", reason, meaning, pattern=r"^[A-Za-z0-9_-]{0,40}$"))
    for reason, meaning in EXIT_MEANINGS.items()
}
Codes = create_model("Codes", __base__=Section, **_CODE_FIELDS)


class CheckQuestion(Section):
    question: str = option(..., "Question", "Markdown.", min_length=1)
    options: tuple[str, ...] = option(..., "Answers", "One per line.", min_length=2, max_length=12)
    answer: int = option(..., "Right answer", "Its number, counting from 1.", ge=1)

    @model_validator(mode="after")
    def _answer_exists(self) -> Self:
        if self.answer > len(self.options):
            raise ValueError(f"answer is {self.answer}, but there are {len(self.options)} options")
        return self


class Question(Section):
    name: str = option(..., "Name", "Its name in the dataset.", pattern=r"^[a-z][a-z0-9_]{0,39}$")
    question: str = option(..., "Question", "Markdown.", min_length=1)
    kind: Literal["text", "number", "choice"] = option("text", "Kind", "How it is answered.")
    options: tuple[str, ...] = option((), "Choices", "One per line.", max_length=40)
    required: bool = option(False, "Required", "It cannot be left empty.")

    @model_validator(mode="after")
    def _choice_has_options(self) -> Self:
        if (self.kind == "choice") != bool(self.options):
            raise ValueError('kind = "choice" and options go together; give both or neither')
        return self


class Partner(Section):
    name: str = option(..., "Name", "Its name in the dataset.", pattern=NAME_PATTERN)
    kind: Literal["aware", "unaware", "rsa", "bot"] = option(
        "aware", "Kind", "The agent's speaker, or the scripted bot."
    )
    checkpoint: str = option(
        "",
        "Trained agent",
        "Its folder or file; or bundled:words, bundled:emergent-aware, bundled:emergent-unaware.",
    )
    seat: Literal["director", "matcher", "either"] = option(
        "either", "Its role", "either alternates between games."
    )
    use: Literal["assigned", "fallback", "chosen"] = option(
        "assigned",
        "When it plays",
        "assigned: by design. fallback: offered when the wait for a person runs out. "
        "chosen: when the link names it.",
    )
    games: int = option(20, "Games wanted", "For an assigned partner.", ge=1, le=100_000)
    delay_seconds: float = option(2.5, "Delay (s)", "Its typical time for a move.", ge=0, le=30)
    disclose: bool = option(True, "Disclose", "Say during the game that it is a computer.")


class Settings(Section):
    format: Literal[1] = option(1, "Format", "The version of this file's format.")
    name: str = option(
        "study", "Short name", "Lower-case letters, digits and hyphens.", pattern=NAME_PATTERN
    )
    title: str = option(
        "A picture game", "Title", "As participants see it.", min_length=1, max_length=200
    )
    contact: str = option("", "Contact", "Who runs the study, and how to reach them.")
    language: Literal["en", "de"] = option("en", "Language", "Of the built-in texts and lexicon.")
    form: Literal["pictures", "emergent"] = option(
        "pictures", "Game", "Your pictures in ordinary words, or shapes in an agent's language."
    )
    stimuli: str = option("stimuli.csv", "Manifest", "The table of pictures, as CSV or xlsx.")
    pictures: str = option("", "Picture folder", "Empty: the manifest's own folder.")
    lexicon: str = option("", "Own lexicon", "A table of further names for your terms.")
    replace_lexicon: bool = option(False, "Own lexicon only", "Leave the built-in lexicon out.")
    design: Design = option(Design(), "Design", "Displays, lists and feedback.")
    world: World = option(World(), "Symbolic world", "For the emergent-language game only.")
    recruitment: Recruitment = option(Recruitment(), "Recruitment", "Who comes, and how many.")
    steps: Steps = option(Steps(), "Steps", "What comes before and after the game.")
    time_limits: TimeLimits = option(TimeLimits(), "Time limits", "Nobody waits for ever.")
    pay: Pay = option(Pay(), "Pay", "What each exit is owed.")
    codes: Codes = option(  # type: ignore[valid-type]
        Codes(), "Completion codes", "One for each exit. The server makes those left empty."
    )
    analysis: AnalysisPlan = option(
        AnalysisPlan.model_validate({}), "Analysis", "Exclusions and priors."
    )
    texts: dict[str, str] = option(
        {}, "Texts", "Markdown, or the name of a .md file, in place of a built-in text."
    )
    check: tuple[CheckQuestion, ...] = option(
        (), "Comprehension check", "Your questions replace the built-in ones.", max_length=20
    )
    questionnaire: tuple[Question, ...] = option(
        (), "Questionnaire", "Your questions replace the built-in ones.", max_length=50
    )
    partners: tuple[Partner, ...] = option(
        (), "Computer partners", "Agents and bots that take one seat.", max_length=12
    )

    @property
    def chosen_codes(self) -> dict[str, str]:
        codes: BaseModel = self.codes
        return {reason: code for reason, code in codes if code}

    def partner(self, name: str) -> Partner | None:
        return next((partner for partner in self.partners if partner.name == name), None)


def _without_repeats(value: object) -> object:
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return tuple(dict.fromkeys(value))
    return value
